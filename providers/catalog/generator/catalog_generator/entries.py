"""Builds the entry of each resource and function of one module."""

from __future__ import annotations

import json
import re
from fnmatch import fnmatchcase

from . import sdk, wire
from .join import Joiner, tags_of, wire_paths
from .mutability import Mutability, as_paths, judge
from .placement import ENVELOPE, Place, fold
from .shapes import NO_PATHS, Json, Object, Paths, WireShapes, compact, limits
from .sources import Sources
from .tables import Row

_RETURNS_SECRETS = re.compile(
    r"Keys?(?![a-z])(?!Vault)|Secret|Credential|Token|SAS|Sas(?![a-z])|ConnectionString|Password"
    r"|(Callback|Download|File|Full|Package|Upload)Url|(App|Application|Auth)Settings"
    r"|Access(Code|Profile)|BackupConfiguration|CallbackConfig|Connection(Details|Info)"
    r"|DeliveryAttributes|LoginLink|NamedValue|Task(Run)?Details|WorkflowsConnections"
    r"|AzureStorageAccounts|Kubeconfig|LinkerConfigurations|SiteBackups|SyncFunctionTriggers"
)
_DESCRIBES = frozenset(
    {"etag", "id", "kind", "location", "name", "nextLink", "systemData", "tags", "type"}
)


def type_of(path: str) -> str:
    """The Resource Manager type that a template names. It may hold parameters."""
    _, found, rest = path.rpartition("/providers/")
    if not found:
        return "Microsoft.Resources/resourceGroups"
    namespace, *parts = rest.split("/")
    return "/".join([namespace, *parts[::2]])


def _short(token: str) -> str:
    return token.removeprefix("azure-native:")


class Entries:
    def __init__(self, module: sdk.Module, sources: Sources) -> None:
        self._module = module
        self._sources = sources
        self._fixes = sources.corrections
        self._inputs = Joiner(module, sources, for_inputs=True)
        self._outputs = Joiner(module, sources, for_inputs=False)
        self._wire = WireShapes()

    def resource(self, item: sdk.Item) -> dict[str, Json] | None:
        row = self._sources.resources[_short(item.token)]
        if not row["path"]:
            return None
        body = self._sources.body(row)
        arm_type = row["armType"] or type_of(row["path"])
        tags = tags_of(item.inputs) | _fixed_name(row["path"], body)
        mutability = self._mutability(item, arm_type)
        create_only = mutability.create_only
        inputs = self._request(item, row, body, tags, create_only)
        auto_name = _auto_name(row, inputs, body, tags)
        method, _, suffix = (row["read"] or "GET").partition(" ")
        not_inherited = self._fixes["location"]["not_inherited"]
        return {
            "token": item.token,
            "version": row["apiVersion"],
            "arm_type": arm_type,
            "path": self._template(row["path"]),
            "write": row["method"],
            "read": {"method": method, "suffix": suffix},
            "deletable": not row["undeletable"],
            "long_running": not row["immediate"],
            "inherits_location": "wire" in inputs.members.get("location", {})
            and not any(fnmatchcase(_short(item.token), glob) for glob in not_inherited),
            "singleton": self._singleton(row, arm_type),
            "auto_name": auto_name,
            "tag": _tag(inputs),
            "may_refuse": sorted(mutability.may_refuse),
            "inputs": inputs,
            "outputs": self._response(item.outputs, item, body, tags, is_body=True),
            "body": self._wire.body(body, tags, wire_paths(inputs, create_only)) if body else "any",
        }

    def function(self, item: sdk.Item, getter_of: sdk.Item | None) -> dict[str, Json] | None:
        row = self._sources.functions[_short(item.token)]
        if not row["path"]:
            return None
        node, response = self._sources.node(row), self._sources.body(row)
        getter_of = getter_of if row["getter"] else None
        tags = tags_of(item.outputs) | _fixed_name(row["path"], response)
        inputs = self._request(item, row, node and node.child("input"), tags, NO_PATHS)
        owner = getter_of or item
        outputs = self._response(item.outputs, owner, response, tags, is_body=bool(getter_of))
        if not getter_of and _RETURNS_SECRETS.search(item.name):
            for name in outputs.members.keys() - _DESCRIBES:
                outputs.members[name]["sensitive"] = True
        # The sandbox answers a getter with the resource itself.
        described = response and not getter_of
        return {
            "token": item.token,
            "version": row["apiVersion"],
            "method": row["method"],
            "path": self._template(row["path"]),
            "getter_of": getter_of and getter_of.token,
            "inputs": inputs,
            "outputs": outputs,
            "response": self._wire.shape(response) if described else {"object": outputs},
        }

    def _template(self, path: str) -> str:
        for name in self._fixes["multi_segment_parameters"]:
            path = path.replace(f"{{{name}}}", f"{{*{name}}}")
        path = path.replace("/Subscriptions/", "/subscriptions/")
        return re.sub(r"^/\{", "/{*", path.replace("/resourcegroups/", "/resourceGroups/"))

    def _request(
        self,
        item: sdk.Item,
        row: Row,
        body: wire.Node | None,
        tags: frozenset[str],
        create_only: Paths,
    ) -> Object:
        """Sorts the inputs into path, query and body."""
        in_path = set(re.findall(r"\{(\w+)\}", row["path"]))
        query = dict(pair.split("=") for pair in row["query"].split(",") if pair)
        query |= self._fixes["query"].get(_short(item.token), {})
        if row["method"] == "GET":
            query = {f.name: f.name for f in item.inputs.fields if f.name not in in_path} | query
        outside = in_path | query.keys() | set(self._fixes["unsent"].get(_short(item.token), ()))
        twice = self._sources.path_and_body.get(_short(item.token), ())
        in_body = [f for f in item.inputs.fields if f.name not in outside or f.name in twice]
        inputs, is_body = Object(), row["method"] != "POST"
        places = self._places(self._inputs, item, in_body, body, tags, is_body=is_body)
        in_body = [f for f in in_body if f.name not in outside or places[f.name].member]
        self._inputs.fill(inputs, in_body, places, create_only)
        for field in item.inputs.fields:
            if field.name in outside:
                member = self._inputs.member(field, Place(()), NO_PATHS)
                member = inputs.members.setdefault(field.name, member)
                member |= compact({"query": query.get(field.name)})
            if field.name in in_path:
                inputs.members[field.name].pop("sensitive", None)
                if fold(field.name) != "subscriptionid" and not field.constant:
                    inputs.members[field.name]["required"] = True
        return inputs

    def _response(
        self,
        declared: sdk.Class,
        owner: sdk.Item,
        body: wire.Node | None,
        tags: frozenset[str],
        *,
        is_body: bool,
    ) -> Object:
        """A getter's `owner` is its resource, whose corrections hold for it too."""
        fields = list(declared.fields)
        outputs = Object()
        if len(fields) == 1 and body and not body.has_members and body.kind != "AnyType":
            whole = Place((), (wire.Member(body, "", body, 0),))
            member = self._outputs.member(fields[0], whole, NO_PATHS)
            outputs.members[fields[0].name] = member | {"whole_body": True}
            return outputs
        places = self._places(self._outputs, owner, fields, body, tags, is_body=is_body)
        if "azureApiVersion" in places:
            places["azureApiVersion"] = Place(())
        self._outputs.fill(outputs, fields, places, NO_PATHS)
        return outputs

    def _places(
        self,
        joiner: Joiner,
        item: sdk.Item,
        fields: list[sdk.Field],
        body: wire.Node | None,
        tags: frozenset[str],
        *,
        is_body: bool,
    ) -> dict[str, Place]:
        if body:
            return joiner.placer.place(fields, body, tags, is_body=is_body)
        names = [field.name for field in fields]
        style = self._fixes["bare_bodies"].get(_short(item.token))
        if style == "capitalized":
            return {name: Place((name[0].upper() + name[1:],)) for name in names}
        # An action's response that has a resource's envelope is flattened like one.
        enveloped = is_body or {"id", "name", "type"} <= set(names)
        flat = style == "flat" or "properties" in names or not enveloped
        return {
            name: Place((name,) if flat or fold(name) in ENVELOPE else ("properties", name))
            for name in names
        }

    def _mutability(self, item: sdk.Item, arm_type: str) -> Mutability:
        token, location = _short(item.token), self._fixes["location"]
        updatable = self._fixes["updatable"].get(token, ())
        marked = {
            path
            for path in self._sources.force_new.get(token, ())
            if path not in updatable and path.split(".")[0] not in updatable
        }
        marked |= set(self._fixes["create_only"].get(token, ()))
        top_level = arm_type.count("/") == 1 and arm_type not in location["ignored"]
        if top_level or arm_type in location["fixed_children"]:
            marked.add("location")
        witnesses = self._sources.azurerm[token], self._sources.second_sources[token]
        return judge(self._module, item.inputs, as_paths(marked), *witnesses)

    def _singleton(self, row: Row, arm_type: str) -> dict[str, Json] | None:
        token = row["token"]
        if (own := self._fixes["singletons"].get(token.removesuffix("Slot"))) is not None:
            return {"reset": own.get("reset")}
        name = row["path"].rsplit("/", 1)[1].lower()
        for state in self._sources.initial_states:
            named = state["name"].lower() in ("", name) or name.startswith("{")
            if state["armType"].lower() == arm_type.lower() and named:
                reset = json.loads(state["inputs"])
                return {"reset": reset and {k: v for k, v in reset.items() if v != "*"}}
        # What cannot be PUT cannot be created, only taken over.
        return {"reset": None} if row["method"] == "PATCH" else None


def _fixed_name(path: str, body: wire.Node | None) -> frozenset[str]:
    """A body that is a union by `name` stands for several paths."""
    by_name = body and body.data.get("discriminator") == "name"
    return frozenset([path.rsplit("/", 1)[1].lower()] if by_name else [])


def _auto_name(
    row: Row, inputs: Object, body: wire.Node | None, tags: frozenset[str]
) -> dict[str, Json] | None:
    """Also gives the input that ends the path the limits of the body's `name`."""
    last = inputs.members.get(row["path"].rsplit("/", 1)[1].strip("{}"))
    name = body.members(tags).get("name") if body else None
    if last is not None and name and row["path"].endswith("}") and "limits" not in last:
        last |= compact({"limits": limits(name.type)})
    if not row["autoName"]:
        return None
    input_name, strategy = row["autoName"].split(":")
    inputs.members[input_name].pop("required", None)
    pattern = inputs.members[input_name].get("limits", {}).get("pattern", "")
    return {"input": input_name, "strategy": "uuid" if "{8}-" in pattern else strategy}


def _tag(inputs: Object) -> dict[str, Json] | None:
    tags = (m for m in inputs.members.values() if "constant" in m and "wire" in m)
    return next(({"wire": tag["wire"], "value": tag["constant"]} for tag in tags), None)
