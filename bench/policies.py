"""Assignments of Azure Policy, in the shapes that real ones have. None denies anything."""

import json
from collections.abc import Iterator, Mapping
from itertools import cycle, islice
from pathlib import Path

from .server import LOCATION, SUBSCRIPTION
from .stacks import PARTS

Condition = Mapping[str, object]


def conditions() -> Iterator[Condition]:
    """Two in five are for every type, which is more than among Azure's own."""
    subnets = "Microsoft.Network/virtualNetworks/subnets[*]"
    for part in cycle(PARTS.values()):
        kind = f"Microsoft.{part.arm_type}"
        is_kind = {"field": "type", "equals": kind}
        tag = {"field": "[concat('tags[', current('tag'), ']')]", "equals": "never"}
        yield {"field": "location", "notIn": ["northeurope", "uksouth", LOCATION]}
        yield {"count": {"value": list("abcde"), "name": "tag", "where": tag}, "greater": 0}
        yield {"allOf": [is_kind, {"value": "[length(split(field('name'), '-'))]", "greater": 9}]}
        yield {"allOf": [is_kind, {"field": "tags.stage", "like": "never*"}]}
        yield {
            "count": {"field": subnets, "where": {"field": f"{subnets}.name", "equals": "never"}},
            "greater": 0,
        }


def write(folder: Path, count: int) -> None:
    folder.mkdir()
    for index, condition in enumerate(islice(conditions(), count)):
        rule = {"if": condition, "then": {"effect": "deny"}}
        definition = {"name": f"d{index}", "properties": {"mode": "All", "policyRule": rule}}
        scope = f"/subscriptions/{SUBSCRIPTION}"
        assignment = {"name": f"a{index}", "scope": scope, "policyDefinitionId": f"/d{index}"}
        (folder / f"{index}.json").write_text(json.dumps([definition, assignment]))
