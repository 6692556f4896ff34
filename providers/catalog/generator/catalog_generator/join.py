"""Walks a Pulumi type and its wire type together, giving the catalog's inputs and outputs."""

from __future__ import annotations

from collections.abc import Iterator

from . import sdk, wire
from .placement import Place, Placer, fold
from .shapes import Json, Object, Paths, below, compact, is_secret_name, limits, objects_in
from .sources import Sources


def tags_of(declared: sdk.Class) -> frozenset[str]:
    """The values by which a class selects variants of its wire type."""
    return frozenset(field.constant.lower() for field in declared.fields if field.constant)


class Joiner:
    """Joins the inputs, or the outputs, of one module."""

    def __init__(self, module: sdk.Module, sources: Sources, *, for_inputs: bool) -> None:
        self._module = module
        self._array_keys = sources.array_keys
        self._for_inputs = for_inputs
        self._objects: dict[tuple[sdk.Class, wire.Node | None, Paths], Object] = {}
        self.placer = Placer(module, sources.client_names, for_inputs=for_inputs)

    def fill(
        self, into: Object, fields: list[sdk.Field], places: dict[str, Place], create_only: Paths
    ) -> None:
        """Adds fields whose places are settled."""
        for field in fields:
            place = places[field.name]
            into.members[field.name] = self.member(field, place, create_only)
            for depth, container in enumerate(place.chain[:-1], start=1):
                wanted = self._for_inputs and container.required and not container.read_only
                if wanted and place.path[:depth] not in into.containers:
                    into.containers.append(place.path[:depth])

    def member(self, field: sdk.Field, place: Place, create_only: Paths) -> dict[str, Json]:
        member = place.member
        node = member.type if member else None
        shape = self._shape(field.type, node, below(create_only, field.name))
        is_text = field.type in (sdk.STRING, sdk.ANY) and shape in ("string", "any")
        is_secret = field.secret or (is_text and is_secret_name(field.name))
        marks = {
            "shape": shape,
            "wire": place.path,
            "read_only": any(link.read_only for link in place.chain),
            "sensitive": is_secret or (member and member.sensitive),
            "constant": field.constant,
        }
        if self._for_inputs:
            marks |= {
                "required": field.required and field.constant is None,
                "write_only": any(link.write_only for link in place.chain),
                "create_only": (field.name,) in create_only,
                "keys": self._keys(field.type, member),
                "limits": self._enumeration(field.type) or (node and limits(node)),
            }
        return compact(marks)

    def _object(self, declared: sdk.Class, node: wire.Node | None, create_only: Paths) -> Object:
        node = node if node and node.has_members else None
        key = (declared, node, create_only)
        if key not in self._objects:
            self._objects[key] = Object()
            fields = list(declared.fields)
            places = {field.name: Place((field.name,)) for field in fields}
            if node:
                places = self.placer.place(fields, node, tags_of(declared), is_body=False)
            self.fill(self._objects[key], fields, places, create_only)
        return self._objects[key]

    def _shape(self, declared: sdk.Type, node: wire.Node | None, create_only: Paths) -> Json:
        element = node.element() if node else None
        match declared:
            case sdk.ListOf(sdk.STRING) if node and node.kind == "ObjectType":
                return "string_set"
            case sdk.ListOf(item):
                return {"list": self._shape(item, element, create_only)}
            case sdk.MapOf(item):
                return {"map": self._shape(item, element, create_only)}
            case sdk.ANY if node and not self._for_inputs:
                return self._union(list(self._responses(node)), node, create_only)
            case sdk.Scalar(kind):
                return kind
        options = declared.options if isinstance(declared, sdk.Choice) else (declared,)
        names = [option.name for option in options if isinstance(option, sdk.Named)]
        # A name that is neither a class nor an enumeration is the `TypedDict` twin of a class.
        if classes := [self._module.classes[n] for n in names if n in self._module.classes]:
            return self._union(classes, node, create_only)
        return "string" if all(self._module.enums.get(name) for name in names) else "any"

    def _union(self, classes: list[sdk.Class], node: wire.Node | None, create_only: Paths) -> Json:
        objects = [self._object(declared, node, create_only) for declared in classes]
        if len(objects) < 2:
            return {"object": objects[0]} if objects else "any"
        constants = [{f.name: f.constant for f in c.fields if f.constant} for c in classes]
        for tag in constants[0]:
            values = [fixed.get(tag) for fixed in constants]
            if None not in values and len(set(values)) == len(values):
                variants = [list(pair) for pair in zip(values, objects, strict=True)]
                return {"tagged": {"tag": tag, "variants": variants}}
        return {"one_of": [{"object": option} for option in objects]}

    def _responses(self, node: wire.Node) -> Iterator[sdk.Class]:
        """The package types an output union as `Any`, so its variants are found by their tags."""
        for tag, variant in node.variants().items():
            names = {fold(name) for name in node.members(frozenset([tag.lower()]))}
            fitting = [
                (
                    fold(declared.name) == fold(variant.data["name"] + "Response"),
                    len(names & {fold(field.name) for field in declared.fields}),
                    declared.name,
                )
                for declared in self._module.responses_by_tag.get(tag, ())
            ]
            if fitting:
                yield self._module.classes[max(fitting)[2]]

    def _enumeration(self, declared: sdk.Type) -> dict[str, Json]:
        item = declared.item if isinstance(declared, sdk.ListOf) else declared
        options = item.options if isinstance(item, sdk.Choice) else (item,)
        names = (option.name for option in options if isinstance(option, sdk.Named))
        values = [value for name in names for value in self._module.enums.get(name, ())]
        return compact({"values": values, "open": bool(values) and sdk.STRING in options})

    def _keys(self, declared: sdk.Type, member: wire.Member | None) -> list[str]:
        """What identifies an item of a list, if the stack has to state it."""
        keys = self._array_keys.get(member.key, []) if member else []
        match declared:
            case sdk.ListOf(sdk.Named(name)) if name in self._module.classes:
                inputs = {field.name for field in self._module.classes[name].fields}
                keys = ["name"] if keys == ["id"] and "name" in inputs else keys
                return keys if inputs.issuperset(keys) else []
        return []


def wire_paths(inputs: Object, paths: Paths) -> Paths:
    """The places in the body that paths of inputs lead to."""
    found: set[tuple[str, ...]] = set()
    for name in {path[0] for path in paths} & inputs.members.keys():
        member = inputs.members[name]
        place = tuple(member.get("wire", ()))
        if place and (name,) in paths:
            found.add(place)
        for inner in objects_in(member["shape"]) if place else ():
            found.update(place + rest for rest in wire_paths(inner, below(paths, name)))
    return frozenset(found)
