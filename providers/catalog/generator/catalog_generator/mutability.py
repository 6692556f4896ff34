"""Which inputs replace a resource, and which Azure may refuse to change, from three witnesses.

The specification and Pulumi mark inputs as create-only. Terraform's azurerm is a second witness,
and `create-only.tsv` holds what a further source says where only azurerm replaces.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from . import sdk
from .shapes import Paths, below
from .tables import Row


def as_paths(texts: Iterable[str]) -> Paths:
    return frozenset(tuple(re.sub(r"\[\]|\{\}", "", text).split(".")) for text in texts)


@dataclass(frozen=True)
class Mutability:
    create_only: Paths
    # Planned as an update, with a warning.
    may_refuse: Paths


def judge(
    module: sdk.Module, inputs: sdk.Class, marked: Paths, azurerm: list[Row], sourced: list[Row]
) -> Mutability:
    """`marked` is what the specification and the corrections call create-only."""
    updated = _said(azurerm, "updates")
    updated |= as_paths(row["input"] for row in sourced if row["verdict"] == "update")
    confirmed = as_paths(row["input"] for row in sourced if row["verdict"] == "replace")
    fixed = _without(module, inputs, marked, updated) | confirmed
    doubted = _said(azurerm, "resists")
    doubted -= as_paths(row["input"] for row in sourced)
    is_fixed = {path for path in doubted if any(path[:n] in fixed for n in range(len(path) + 1))}
    return Mutability(fixed, doubted - is_fixed)


def _said(azurerm: list[Row], verdict: str) -> Paths:
    lists = (row["inputs"].split() for row in azurerm if row["verdict"] == verdict)
    return as_paths(path for paths in lists for path in paths)


def _without(module: sdk.Module, declared: sdk.Class, fixed: Paths, free: Paths) -> Paths:
    """`fixed` less `free`. A fixed object that has a free member hands its mark to the others."""
    kept = {path for path in fixed if not any(path[0] == other[0] for other in free)}
    for field in declared.fields:
        inner_free = below(free, field.name)
        if not inner_free or not any(path[0] == field.name for path in fixed):
            continue
        for inner in _classes(module, field.type):
            whole = frozenset((member.name,) for member in inner.fields)
            inner_fixed = whole if (field.name,) in fixed else below(fixed, field.name)
            kept |= {(field.name, *it) for it in _without(module, inner, inner_fixed, inner_free)}
    return frozenset(kept)


def _classes(module: sdk.Module, declared: sdk.Type) -> Iterator[sdk.Class]:
    match declared:
        case sdk.ListOf(item) | sdk.MapOf(item):
            yield from _classes(module, item)
        case sdk.Choice(options):
            for option in options:
                yield from _classes(module, option)
        case sdk.Named(name) if name in module.classes:
            yield module.classes[name]
