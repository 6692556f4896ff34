"""Run with `python -m unittest` in the generator's folder."""

import json
import unittest
from collections.abc import Sequence
from typing import Any

from catalog_generator import aliases, archive, mutability, sdk, wire
from catalog_generator.placement import Placer
from catalog_generator.shapes import Object

INPUTS = '''
@pulumi.input_type
class GateArgs:
    def __init__(__self__, *, kind, root_ca, size=None):
        """Not code: pulumi.set(__self__, "size", 'Large')"""
        pulumi.set(__self__, "kind", 'Iron')
        pulumi.set(__self__, "root_ca", root_ca)

    @_builtins.property
    @pulumi.getter
    def kind(self) -> pulumi.Input[_builtins.str]:
        return pulumi.get(self, "kind")

    @kind.setter
    def kind(self, value):
        pulumi.set(self, "kind", value)

    @_builtins.property
    @pulumi.getter(name="rootCA")
    def root_ca(self) -> pulumi.Input[Sequence[pulumi.Input[_builtins.str]]]:
        return pulumi.get(self, "root_ca")

    @_builtins.property
    @pulumi.getter
    def size(self) -> pulumi.Input[Optional[Union[_builtins.str, 'Size']]]:
        return pulumi.get(self, "size")
'''


def wire_object(members: dict[str, Any]) -> wire.Node:
    """A wire object from nested dictionaries. A leaf is a string member's flags."""
    nodes: list[dict[str, Any]] = [{"$type": "StringType"}]

    def add(inner: dict[str, Any]) -> int:
        properties = {
            name: {"type": {"$ref": f"#/{add(value)}"}, "flags": 0}
            if isinstance(value, dict)
            else {"type": {"$ref": "#/0"}, "flags": value}
            for name, value in inner.items()
        }
        nodes.append({"$type": "ObjectType", "name": "Thing", "properties": properties})
        return len(nodes) - 1

    position = add(members)
    return wire.Node(wire.File("f/example/1/types.json", json.dumps(nodes).encode()), position)


def place(names: list[str], body: dict[str, Any], renamed: dict[str, str]) -> list[str]:
    client_names = {("example", "thing", member): name for member, name in renamed.items()}
    placer = Placer(sdk.Module(), client_names, for_inputs=True)
    fields = [sdk.Field(name, sdk.STRING) for name in names]
    places = placer.place(fields, wire_object(body), frozenset(), is_body=True)
    return [".".join(places[name].path) for name in names]


def module_of(*claims: tuple[str, list[str]]) -> sdk.Module:
    empty = sdk.Class("Empty", ())
    return sdk.Module(resources=[sdk.Item(t, empty, empty, tuple(old)) for t, old in claims])


class Parsing(unittest.TestCase):
    def test_a_class_gives_names_types_requirements_and_tags(self) -> None:
        module = sdk.Module()
        sdk.read_file(module, "_inputs", INPUTS)
        expected = (
            sdk.Field("kind", sdk.STRING, required=True, constant="Iron"),
            sdk.Field("rootCA", sdk.ListOf(sdk.STRING), required=True),
            sdk.Field("size", sdk.Choice((sdk.STRING, sdk.Named("Size")))),
        )
        self.assertEqual(module.classes["GateArgs"].fields, expected)


class Placement(unittest.TestCase):
    def test_members_are_found_inside_objects_that_no_field_names(self) -> None:
        body = {"location": 0, "properties": {"TTL": 0, "query": {"range": 0}}}
        self.assertEqual(
            place(["location", "ttl", "range"], body, {}),
            ["location", "properties.TTL", "properties.query.range"],
        )

    def test_an_input_prefers_a_writable_member_to_the_envelope(self) -> None:
        body = {"name": 1, "type": 2, "properties": {"name": 0, "type": 0}}
        self.assertEqual(place(["name", "type"], body, {}), ["properties.name", "properties.type"])

    def test_a_rename_wins_over_a_member_that_has_the_name(self) -> None:
        body = {"properties": {"type": 0, "apiType": 0}}
        renamed = {"type": "ApiType", "apiType": "SoapApiType"}
        self.assertEqual(
            place(["apiType", "soapApiType"], body, renamed),
            ["properties.type", "properties.apiType"],
        )

    def test_a_member_that_the_wire_lacks_goes_beside_its_siblings(self) -> None:
        body = {"properties": {"size": 0}}
        self.assertEqual(
            place(["size", "newer", "tags"], body, {}),
            ["properties.size", "properties.newer", "tags"],
        )


class Aliases(unittest.TestCase):
    def test_the_same_name_wins_and_a_tie_is_left_out(self) -> None:
        module = module_of(
            ("azure-native:new:Gate", ["azure-native:old/v1:Gate", "azure-native:old:Base"]),
            ("azure-native:new:Door", ["azure-native:old:Gate", "azure-native:old:Base"]),
        )
        found = aliases.resource_aliases({"new": module})
        self.assertEqual(found, {("old", "gate"): "azure-native:new:Gate"})


class Merging(unittest.TestCase):
    def test_equal_cycles_merge_and_a_deep_difference_keeps_them_apart(self) -> None:
        def cycle(leaf: str) -> Object:
            outer = Object()
            inner = Object({"up": {"shape": {"object": outer}}, "leaf": {"shape": leaf}})
            outer.members["down"] = {"shape": {"object": inner}}
            return outer

        first, twin, other = cycle("string"), cycle("string"), cycle("bool")
        numbers = archive.merge_equal([first, twin, other])
        self.assertEqual(numbers[first], numbers[twin])
        self.assertNotEqual(numbers[first], numbers[other])


Verdicts = Sequence[tuple[str, str]]


class Witnesses(unittest.TestCase):
    def judge(
        self, marked: list[str], azurerm: Verdicts, sourced: Verdicts = ()
    ) -> list[list[str]]:
        module = sdk.Module()
        module.classes["Disk"] = sdk.Class(
            "Disk", (sdk.Field("size", sdk.STRING), sdk.Field("kind", sdk.STRING))
        )
        fields = (sdk.Field("disk", sdk.Named("Disk")), sdk.Field("zone", sdk.STRING))
        rows = [{"inputs": path, "verdict": verdict} for path, verdict in azurerm]
        further = [{"input": path, "verdict": verdict} for path, verdict in sourced]
        found = mutability.judge(
            module, sdk.Class("Args", fields), mutability.as_paths(marked), rows, further
        )
        return [sorted(map(".".join, it)) for it in (found.create_only, found.may_refuse)]

    def test_what_azurerm_updates_is_taken_out_of_a_create_only_object(self) -> None:
        self.assertEqual(self.judge(["disk"], [("disk.size", "updates")]), [["disk.kind"], []])

    def test_azurerm_alone_only_casts_doubt(self) -> None:
        self.assertEqual(self.judge([], [("zone", "resists")]), [[], ["zone"]])

    def test_a_further_source_settles_it(self) -> None:
        resists = [("zone", "resists")]
        self.assertEqual(self.judge([], resists, [("zone", "replace")]), [["zone"], []])
        self.assertEqual(self.judge([], resists, [("zone", "update")]), [[], []])
