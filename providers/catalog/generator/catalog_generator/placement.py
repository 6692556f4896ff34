"""Finds where on the wire each member of a Pulumi class belongs."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache

from . import sdk, wire

# What a resource keeps outside its `properties`.
ENVELOPE = frozenset(
    {"etag", "extendedlocation", "id", "identity", "kind", "location", "managedby", "name"}
    | {"plan", "properties", "sku", "systemdata", "tags", "type", "zones"}
)
_DEEPEST_FLATTENING = 3


@cache
def fold(name: str) -> str:
    """The form in which Pulumi's names and the wire's are compared."""
    return re.sub(r"[^a-z0-9]", "", name.lower())


@dataclass(frozen=True)
class Place:
    path: tuple[str, ...]
    # The flattened objects above it, then the member itself. Empty if the place is a guess.
    chain: tuple[wire.Member, ...] = ()

    @property
    def member(self) -> wire.Member | None:
        return self.chain[-1] if self.chain else None


@dataclass(frozen=True)
class Placer:
    module: sdk.Module
    client_names: Mapping[tuple[str, str, str], str]
    for_inputs: bool

    def place(
        self, fields: list[sdk.Field], node: wire.Node, tags: frozenset[str], *, is_body: bool
    ) -> dict[str, Place]:
        """A place for each field. `is_body` says that `node` is a whole resource."""
        candidates: dict[str, list[Place]] = {}
        types = {fold(field.name): field.type for field in fields}
        for place in self._walk(node, tags, types, Place(())):
            if not (is_body and place.path == ("apiVersion",)):
                for name in self._names(place.chain[-1]):
                    candidates.setdefault(name, []).append(place)
        places = {
            field.name: min(found, key=lambda place: self._rank(field, place, is_body=is_body))
            for field in fields
            if (found := candidates.get(fold(field.name)))
        }
        missing = [field.name for field in fields if field.name not in places]
        members = node.members(tags)
        return places | {name: _guess(name, places, members, is_body=is_body) for name in missing}

    def _names(self, member: wire.Member) -> list[str]:
        renamed = self.client_names.get(member.key)
        return [fold(member.name)] + ([fold(renamed)] if renamed else [])

    def _walk(
        self, node: wire.Node, tags: frozenset[str], types: dict[str, sdk.Type], above: Place
    ) -> Iterator[Place]:
        """The members that the fields name, also inside objects that no field names."""
        for member in node.members(tags).values():
            place = Place((*above.path, member.name), (*above.chain, member))
            named = [types[name] for name in self._names(member) if name in types]
            if named and not self._hides_namesake(member, tags, named[0]):
                yield place
            elif member.type.has_members and len(place.path) <= _DEEPEST_FLATTENING:
                yield from self._walk(member.type, tags, types, place)

    def _hides_namesake(self, outer: wire.Member, tags: frozenset[str], wanted: sdk.Type) -> bool:
        """Whether the object is flattened after all, and the field is a member of the same name."""
        inner = outer.type.members(tags).get(outer.name)
        if inner and wanted == sdk.ANY:
            return inner.type.kind == "AnyType" or inner.type.is_map
        fits_inner = inner is not None and self._fit(wanted, inner.type) > 0
        return fits_inner and self._fit(wanted, outer.type) == 0

    def _rank(self, field: sdk.Field, place: Place, *, is_body: bool) -> tuple[float, ...]:
        member = place.chain[-1]
        # Bicep shows the name as writable because a template states it.
        read_only = any(m.read_only for m in place.chain) or (is_body and place.path == ("name",))
        renamed = self.client_names.get(member.key)
        return (
            renamed is not None and fold(renamed) != fold(field.name),
            self.for_inputs and read_only,
            self.for_inputs and member.name != field.name and renamed is None,
            -self._fit(field.type, member.type),
            len(place.path),
            member.name != field.name,
            place.path[0] != "properties",
        )

    def _fit(self, declared: sdk.Type, node: wire.Node) -> float:
        """How well a wire type fits a Pulumi type, from 0 to 1."""
        if isinstance(declared, sdk.Choice):
            return sum(self._fit(option, node) for option in declared.options) / len(
                declared.options
            )
        if isinstance(declared, sdk.Named) and declared.name in self.module.classes:
            names = {fold(field.name) for field in self.module.classes[declared.name].fields}
            shared = names & {fold(name) for name in node.members()}
            return len(shared) / max(len(names), 1)
        if isinstance(declared, sdk.ListOf):
            return node.kind == "ArrayType"
        if isinstance(declared, sdk.MapOf):
            return node.is_map
        return declared != sdk.ANY and not node.has_members


def _guess(
    name: str, places: dict[str, Place], members: dict[str, wire.Member], *, is_body: bool
) -> Place:
    """A member that the wire type lacks goes beside its siblings."""
    taken = {place.path[0] for place in places.values()}
    if name.endswith("Properties") and "properties" in members.keys() - taken:
        return Place(("properties",), (members["properties"],))
    if fold(name) in ENVELOPE:
        return Place((name,))
    containers = Counter(p.path[:-1] for p in places.values() if fold(p.path[-1]) not in ENVELOPE)
    if containers:
        return Place((*containers.most_common(1)[0][0], name))
    flattens = "properties" not in taken and (is_body or "properties" in members)
    return Place(("properties", name) if flattens else (name,))
