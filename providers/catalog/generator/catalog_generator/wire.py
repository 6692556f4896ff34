"""Bicep's type data: what Resource Manager's bodies look like."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

_REQUIRED, _READ_ONLY, _WRITE_ONLY = 1, 2, 4


class File:
    """One `types.json`, whose nodes refer to each other by position."""

    def __init__(self, name: str, text: bytes) -> None:
        self.namespace = name.split("/")[-3].lower()
        self.nodes: list[dict[str, Any]] = json.loads(text)


@dataclass(frozen=True)
class Node:
    file: File
    position: int

    @property
    def data(self) -> dict[str, Any]:
        return self.file.nodes[self.position]

    @property
    def kind(self) -> str:
        return str(self.data["$type"])

    @property
    def has_members(self) -> bool:
        return self.kind == "DiscriminatedObjectType" or bool(self.data.get("properties"))

    @property
    def is_map(self) -> bool:
        return self.kind == "ObjectType" and not self.has_members

    def _follow(self, reference: Mapping[str, str]) -> Node:
        return Node(self.file, int(reference["$ref"].removeprefix("#/")))

    def child(self, key: str) -> Node | None:
        """The node that `key` refers to, such as `body` or `output`."""
        return self._follow(self.data[key]) if key in self.data else None

    def element(self) -> Node | None:
        """The type of a list's items or of a map's values."""
        return self.child("itemType") or self.child("additionalProperties")

    def options(self) -> list[Node]:
        """The alternatives of a union, or else the node itself."""
        if self.kind != "UnionType":
            return [self]
        return [self._follow(element) for element in self.data["elements"]]

    def variants(self) -> dict[str, Node]:
        if self.kind != "DiscriminatedObjectType":
            return {}
        return {tag: self._follow(element) for tag, element in self.data["elements"].items()}

    def members(self, tags: frozenset[str] = frozenset()) -> dict[str, Member]:
        """Its members. A union gives those of the variant that `tags` names, or else of all."""
        own = self.data.get("properties") or self.data.get("baseProperties") or {}
        found = {
            name: Member(self, name, self._follow(member["type"]), member["flags"])
            for name, member in own.items()
        }
        variants = self.variants()
        chosen = [variant for tag, variant in variants.items() if tag.lower() in tags]
        for variant in reversed(chosen or list(variants.values())):
            found |= variant.members(tags)
        return found


@dataclass(frozen=True)
class Member:
    owner: Node
    name: str
    type: Node
    flags: int

    @property
    def key(self) -> tuple[str, str, str]:
        """Names the member in every API version that keeps its object's name."""
        return self.owner.file.namespace, self.owner.data["name"].lower(), self.name

    @property
    def required(self) -> bool:
        return bool(self.flags & _REQUIRED)

    @property
    def read_only(self) -> bool:
        return bool(self.flags & _READ_ONLY)

    @property
    def write_only(self) -> bool:
        return bool(self.flags & _WRITE_ONLY)

    @property
    def sensitive(self) -> bool:
        nodes = (self.type, self.type.element())
        return any(node and node.data.get("sensitive") for node in nodes)


def members_at(node: Node, path: str) -> Iterator[Member]:
    """The members that a path such as `properties.rules[].value` reaches, in every variant."""
    name, _, rest = path.partition(".")
    while element := None if node.has_members else node.element():
        node = element
    tags = [frozenset([tag.lower()]) for tag in node.variants()] or [frozenset()]
    found = (node.members(tag).get(name.rstrip("[]{}")) for tag in tags)
    for member in dict.fromkeys(member for member in found if member):
        if rest:
            yield from members_at(member.type, rest)
        else:
            yield member
