"""The generator's inputs, other than the wheel: Bicep's types and this repository's tables."""

from __future__ import annotations

import re
import tomllib
from collections import defaultdict
from pathlib import Path
from typing import Any

from . import tables, wire
from .tables import Row

_IN_GROUP = "/subscriptions/{subscriptionId}/resourceGroups/{resourceGroupName}/providers/"
# Parsing every file as JSON would take several times as long.
_RESOURCE_TYPE = re.compile(
    rb'"ResourceType",\s*"name":\s*"([^"@]+)@([^"]+)".*?"writableScopes":\s*(\d+)', re.DOTALL
)


def _requests(table: str) -> dict[str, Row]:
    rows = tables.rows(table)
    return {row["token"]: row | {"path": row["path"].replace("~", _IN_GROUP)} for row in rows}


def _by_token(table: str) -> dict[str, list[Row]]:
    rows = defaultdict(list)
    for row in tables.rows(table):
        rows[row["token"]].append(row)
    return rows


def _inputs(table: str) -> dict[str, list[str]]:
    return {row["token"]: row["inputs"].split() for row in tables.rows(table)}


class Sources:
    """Tokens are without `azure-native:`."""

    def __init__(self, types: Path) -> None:
        self._types = types
        self._files: dict[str, wire.File] = {}
        corrections = (tables.GENERATOR / "corrections.toml").read_text(encoding="utf-8")
        self.corrections: dict[str, Any] = tomllib.loads(corrections)
        self.resources = {
            token: row | {"method": row["method"] or "PUT"}
            for token, row in _requests("resources").items()
        }
        getters = {
            token.replace(":", ":get"): row | {"method": "GET", "getter": "yes", "query": ""}
            for token, row in self.resources.items()
        }
        self.functions = getters | _requests("functions")
        self.initial_states = tables.rows("initial-states")
        self.path_and_body = _inputs("path-and-body")
        self.force_new = _inputs("force-new")
        self.azurerm = _by_token("azurerm")
        self.second_sources = _by_token("create-only")
        self.client_names = self._client_names()
        self.array_keys = {
            member.key: row["keys"].split(",")
            for row in tables.rows("array-keys")
            if (body := self.body(self.resources[row["token"]]))
            for member in wire.members_at(body, row["wirePath"])
        }

    def _client_names(self) -> dict[tuple[str, str, str], str]:
        by_type = defaultdict(list)
        for resource in self.resources.values():
            by_type[resource["armType"].lower()].append(resource)
        rows = tables.rows("client-names") + self.corrections["renamed"]
        return {
            member.key: row["clientName"]
            for row in rows
            for resource in by_type[row["armType"].lower()]
            if (body := self.body(resource))
            for member in wire.members_at(body, row["wirePath"])
        }

    def node(self, row: Row) -> wire.Node | None:
        """The resource type or the action that a row of a table points to."""
        name, _, position = row["node"].partition("#")
        if not name:
            return None
        if name not in self._files:
            file = f"{name}/types.json"
            self._files[name] = wire.File(file, (self._types / file).read_bytes())
        return wire.Node(self._files[name], int(position))

    def body(self, row: Row) -> wire.Node | None:
        """A resource's body, or an action's response."""
        node = self.node(row)
        return node and (node.child("body") or node.child("output"))

    def arm_types(self) -> list[dict[str, Any]]:
        """Every Resource Manager type, at its newest stable version or else its newest."""
        newest: dict[str, tuple[bool, bool, str, str]] = {}
        for file in self._types.rglob("types.json"):
            for match in _RESOURCE_TYPE.finditer(file.read_bytes()):
                arm_type, version = match[1].decode(), match[2].decode()
                writable = match[3] != b"0"
                rank = (writable, len(version) == len("2000-01-01"), version, arm_type)
                newest[arm_type.lower()] = max(rank, newest.get(arm_type.lower(), rank))
        return [
            {"name": name, "version": version, "writable": writable}
            for _, (writable, _, version, name) in sorted(newest.items())
        ]
