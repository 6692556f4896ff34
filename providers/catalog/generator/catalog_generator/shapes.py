"""The catalog's shapes while they are being built, and the wire's own shapes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from . import wire

# JSON, in which an `Object` stands for its number until the catalog is written.
Json = Any
# Paths of member names. Lists and maps add no step.
Paths = frozenset[tuple[str, ...]]
NO_PATHS: Paths = frozenset()

_SECRET_NAME = re.compile(
    r"(password|passphrase|secret|connectionstring|protectedsettings|securevalue"
    r"|(sas|access|refresh|auth|bearer|api)token"
    r"|(access|account|api|master|primary|private|secondary|secret|shared|workspace)key)$",
    re.IGNORECASE,
)
# What the `regex` crate lacks or reads differently from the specification's dialect.
_FOREIGN_SYNTAX = re.compile(r"\(\?[=!<]|\\[1-9uZ]|^/")


@dataclass(eq=False)
class Object:
    members: dict[str, dict[str, Json]] = field(default_factory=dict)
    containers: list[tuple[str, ...]] = field(default_factory=list)


def objects_in(value: Json) -> Iterator[Object]:
    """The objects that some JSON refers to directly."""
    if isinstance(value, Object):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from objects_in(inner)


def below(paths: Paths, name: str) -> Paths:
    """What remains of the paths that go through a member."""
    return frozenset(path[1:] for path in paths if len(path) > 1 and path[0] == name)


def compact(members: dict[str, Json]) -> dict[str, Json]:
    """Drops what the reader takes as the default."""
    return {k: v for k, v in members.items() if v is not False and v not in (None, [], (), {})}


def is_secret_name(name: str) -> bool:
    """The specification marks few secrets, so text with a name like a credential's is one too."""
    return bool(_SECRET_NAME.search(name))


def limits(node: wire.Node) -> dict[str, Json]:
    """The bounds that the specification puts on a value, or on a list and its items."""
    data = node.data
    if node.kind == "ArrayType":
        item = node.element()
        inner = limits(item) if item and item.kind != "ArrayType" else {}
        counts = {"min_items": data.get("minLength"), "max_items": data.get("maxLength")}
        return inner | compact(counts)
    pattern = data.get("pattern")
    bounds = {
        "minimum": data.get("minValue"),
        "maximum": data.get("maxValue"),
        "min_length": data.get("minLength"),
        "max_length": data.get("maxLength"),
    }
    fitting = {key: bound for key, bound in bounds.items() if bound is not None}
    fitting = {key: bound for key, bound in fitting.items() if abs(bound) < 2**53}
    usable = pattern and not _FOREIGN_SYNTAX.search(pattern)
    return fitting | ({"pattern": pattern} if usable else {})


class WireShapes:
    """Turns Bicep's nodes into the catalog's shapes, under the wire's own names."""

    def __init__(self) -> None:
        self._objects: dict[tuple[wire.Node, frozenset[str], Paths], Object] = {}

    def body(self, node: wire.Node, tags: frozenset[str], create_only: Paths) -> Json:
        """A resource's body. Its URL carries the name and the API version."""
        if node.variants() and not any(tag.lower() in tags for tag in node.variants()):
            tags = frozenset()
        body = Object()
        self._fill(body, node, tags, create_only)
        body.members.pop("apiVersion", None)
        body.members.get("name", {}).pop("required", None)
        if node.variants() and not tags:
            # The members of all variants are here, and no body needs them all.
            for member in body.members.values():
                for mark in ("required", "constant", "limits"):
                    member.pop(mark, None)
        return {"object": body}

    def shape(self, node: wire.Node | None, create_only: Paths = NO_PATHS) -> Json:
        if node is None:
            return "any"
        if variants := node.variants():
            objects = [[tag, self._object(node, tag, create_only)] for tag in variants]
            return {"tagged": {"tag": node.data["discriminator"], "variants": objects}}
        if node.has_members:
            return {"object": self._object(node, None, create_only)}
        if node.kind in ("ArrayType", "ObjectType"):
            collection = "list" if node.kind == "ArrayType" else "map"
            return {collection: self.shape(node.element(), create_only)}
        if all(option.kind.startswith("String") for option in node.options()):
            return "string"
        return {"IntegerType": "integer", "BooleanType": "bool"}.get(node.kind, "any")

    def _object(self, node: wire.Node, tag: str | None, create_only: Paths) -> Object:
        tags = frozenset([tag.lower()] if tag else [])
        key = (node, tags, create_only)
        if key not in self._objects:
            self._objects[key] = Object()
            self._fill(self._objects[key], node, tags, create_only)
        return self._objects[key]

    def _fill(self, into: Object, node: wire.Node, tags: frozenset[str], fixed: Paths) -> None:
        for name, member in node.members(tags).items():
            shape = self.shape(member.type, below(fixed, name))
            marks = {
                "shape": shape,
                "required": member.required,
                "read_only": member.read_only,
                "write_only": member.write_only,
                "sensitive": member.sensitive or (shape == "string" and is_secret_name(name)),
                "create_only": (name,) in fixed,
                "constant": member.type.data.get("value"),
                "limits": _enumeration(member.type) | limits(member.type),
            }
            into.members[name] = compact(marks)


def _enumeration(node: wire.Node) -> dict[str, Json]:
    item = node.child("itemType") or node
    if item.kind != "UnionType":
        return {}
    values = [option.data["value"] for option in item.options() if "value" in option.data]
    return compact({"values": values, "open": len(values) < len(item.options())})
