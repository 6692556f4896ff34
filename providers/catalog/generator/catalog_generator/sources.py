"""The generator's inputs, other than the wheel: the data folder and this repository's tables."""

from __future__ import annotations

import csv
import re
import tarfile
import tomllib
from collections import defaultdict
from pathlib import Path
from typing import Any

from . import wire

Row = dict[str, str]

_RESOURCE_TYPE = re.compile(rb'\{"\$type":"ResourceType","name":"([^"@]+)@([^"]+)".*?Scopes":\d+\}')


def _rows(text: str) -> list[Row]:
    return list(csv.DictReader(text.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE))


def _by_token(table: Path) -> dict[str, list[Row]]:
    rows = defaultdict(list)
    for row in _rows(table.read_text(encoding="utf-8")):
        rows[row["token"].removeprefix("azure-native:")].append(row)
    return rows


class Sources:
    def __init__(self, data: Path, corrections: Path) -> None:
        with tarfile.open(data / "arm-types.tar.xz") as archive:
            self._texts = {
                entry.name.removeprefix("./"): stream.read()
                for entry in archive
                if (stream := archive.extractfile(entry))
            }
        self._files: dict[str, wire.File] = {}
        self.corrections: dict[str, Any] = tomllib.loads(corrections.read_text(encoding="utf-8"))
        self.resources = {row["token"]: row for row in self._index("resources")}
        self.functions = {row["token"]: row for row in self._index("functions")}
        self.initial_states = self._index("initial-states")
        self.path_and_body = {
            (row["token"], row["input"])
            for row in self._index("property-exceptions")
            if row["kind"] == "path-and-body"
        }
        self.force_new: dict[str, set[str]] = defaultdict(set)
        for row in _rows((data / "force-new.tsv").read_text(encoding="utf-8")):
            if row["effect"].startswith("replace"):
                self.force_new[row["token"]].add(row["property"])
        self.azurerm = _by_token(data / "azurerm-facts" / "mutability.tsv")
        self.second_sources = _by_token(corrections.with_name("create-only.tsv"))
        self.client_names = self._client_names()
        self.array_keys = {
            member.key: row["keys"].split(",")
            for row in self._index("array-keys")
            if (body := self.body(self.resources[row["token"]]))
            for member in wire.members_at(body, row["wirePath"])
        }

    def _index(self, name: str) -> list[Row]:
        return _rows(self._texts[f"index/{name}.tsv"].decode())

    def _client_names(self) -> dict[tuple[str, str, str], str]:
        by_type = defaultdict(list)
        for resource in self.resources.values():
            by_type[resource["armType"].lower()].append(resource)
        rows = self._index("client-names") + self.corrections["renamed"]
        return {
            member.key: row["clientName"]
            for row in rows
            for resource in by_type[row["armType"].lower()]
            if (body := self.body(resource))
            for member in wire.members_at(body, row["wirePath"])
        }

    def node(self, row: Row) -> wire.Node | None:
        """The resource type or the action that a row of the index points to."""
        name = row["file"]
        if not name:
            return None
        if name not in self._files:
            self._files[name] = wire.File(name, self._texts[name])
        return wire.Node(self._files[name], int(row["index"]))

    def body(self, row: Row) -> wire.Node | None:
        """A resource's body, or an action's response."""
        node = self.node(row)
        return node and (node.child("body") or node.child("output"))

    def arm_types(self) -> list[dict[str, Any]]:
        """Every Resource Manager type, at its newest stable version or else its newest."""
        newest: dict[str, tuple[bool, bool, str, str]] = {}
        for name, text in self._texts.items():
            for match in _RESOURCE_TYPE.finditer(text) if name.endswith(".json") else ():
                arm_type, version = match[1].decode(), match[2].decode()
                writable = b'"writableScopes":0' not in match[0]
                rank = (writable, len(version) == len("2000-01-01"), version, arm_type)
                newest[arm_type.lower()] = max(rank, newest.get(arm_type.lower(), rank))
        return [
            {"name": name, "version": version, "writable": writable}
            for _, (writable, _, version, name) in sorted(newest.items())
        ]
