"""Arranges the entries into the catalog's sections."""

from __future__ import annotations

import sys
from collections import defaultdict
from dataclasses import replace

from . import aliases, sdk
from .entries import Entries, type_of
from .shapes import Json
from .sources import Sources

_KINDS = ("resources", "functions")


class _Sections:
    def __init__(self) -> None:
        self.modules: dict[str, list[Json]] = defaultdict(
            lambda: [{"resources": {}, "functions": {}, "retired": False}]
        )
        self.namespaces: dict[str, Json] = defaultdict(
            lambda: {"types": {}, "resources": {}, "functions": {}}
        )
        self.tokens: dict[str, list[str]] = {kind: [] for kind in _KINDS}

    def add(self, kind: str, token: str, entry: dict[str, Json] | None) -> None:
        module, name = aliases.key_of(token)
        lines = self.modules[module]
        lines[0][kind][name] = {"line": len(lines)} if entry else {"unmapped": token}
        if not entry:
            return
        lines.append(entry)
        self.tokens[kind].append(token)
        if not entry.get("getter_of"):
            arm_type = type_of(entry["path"]).lower()
            table = self.namespaces[arm_type.split("/")[0]][kind]
            table.setdefault("*" if "{" in arm_type else arm_type, []).append(token)


def _amend(modules: dict[str, sdk.Module], corrections: dict[str, Json]) -> None:
    former, secret = corrections["former_members"], corrections["secret_members"]
    for key in former | secret:
        module, name = key.split(":")
        classes = modules[module].classes
        fields = [replace(f, secret=f.name in secret.get(key, ())) for f in classes[name].fields]
        for member, kind in former.get(key, {}).items():
            fields.append(sdk.Field(member, sdk.STRING if kind == "string" else sdk.Named(kind)))
        classes[name] = sdk.Class(name, tuple(fields))


def _require_rows(modules: dict[str, sdk.Module], sources: Sources) -> None:
    known = sources.resources | sources.functions
    tokens = (it.token for module in modules.values() for it in module.resources + module.functions)
    if missing := [token for token in tokens if token.removeprefix("azure-native:") not in known]:
        sys.exit("\n  ".join(["error: resources.tsv or functions.tsv needs a row for:", *missing]))


def build(modules: dict[str, sdk.Module], sources: Sources) -> dict[str, list[Json]]:
    """Each section's lines, by the section's name."""
    _require_rows(modules, sources)
    _amend(modules, sources.corrections)
    sections = _Sections()
    for module in modules.values():
        entries = Entries(module, sources)
        getters = {f"get{item.name}": item for item in module.resources}
        for item in module.resources:
            sections.add("resources", item.token, entries.resource(item))
        for item in module.functions:
            sections.add("functions", item.token, entries.function(item, getters.get(item.name)))
    former = aliases.resource_aliases(modules)
    for kind, table in zip(
        _KINDS, (former, aliases.function_aliases(modules, former)), strict=True
    ):
        for (old_module, name), token in table.items():
            sections.modules[old_module][0][kind][name] = {"alias": token}
    for name in sources.corrections["retired_modules"]:
        sections.modules[name][0]["retired"] = name not in modules
    for arm_type in sources.arm_types():
        key = arm_type["name"].lower()
        sections.namespaces[key.split("/")[0]]["types"][key] = arm_type
    current = [sorted(sections.tokens[kind]) for kind in _KINDS]
    return (
        {f"module/{name}": lines for name, lines in sections.modules.items()}
        | {f"namespace/{name}": [index] for name, index in sections.namespaces.items()}
        | {"tokens": [*current, aliases.spellings(modules, former)]}
    )
