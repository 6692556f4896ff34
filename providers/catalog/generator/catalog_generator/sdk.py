"""Reads the types of the pulumi-azure-native wheel from its source text, without running it."""

from __future__ import annotations

import ast
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath


@dataclass(frozen=True)
class Scalar:
    """One of the catalog's plain shapes: any, bool, integer, number or string."""

    kind: str


@dataclass(frozen=True)
class Named:
    """A class or an enumeration of the module."""

    name: str


@dataclass(frozen=True)
class ListOf:
    item: Type


@dataclass(frozen=True)
class MapOf:
    item: Type


@dataclass(frozen=True)
class Choice:
    options: tuple[Type, ...]


Type = Scalar | Named | ListOf | MapOf | Choice
ANY = Scalar("any")
STRING = Scalar("string")


@dataclass(frozen=True)
class Field:
    name: str
    type: Type
    required: bool = False
    constant: str | None = None
    secret: bool = False


@dataclass(frozen=True, eq=False)
class Class:
    name: str
    fields: tuple[Field, ...]


@dataclass(frozen=True)
class Item:
    """A resource or a function."""

    token: str
    inputs: Class
    outputs: Class
    aliases: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.token.rsplit(":", 1)[1]


@dataclass
class Module:
    classes: dict[str, Class] = field(default_factory=dict)
    enums: dict[str, tuple[str, ...]] = field(default_factory=dict)
    resources: list[Item] = field(default_factory=list)
    functions: list[Item] = field(default_factory=list)

    @cached_property
    def responses_by_tag(self) -> dict[str, list[Class]]:
        """The output classes that are variants of some union."""
        found: dict[str, list[Class]] = {}
        for declared in self.classes.values():
            for member in declared.fields:
                if member.constant and not declared.name.endswith("Args"):
                    found.setdefault(member.constant, []).append(declared)
        return found


_SCALARS = {"str": "string", "bool": "bool", "int": "integer", "float": "number"}
_TRANSPARENT = {"Optional", "Input", "Output"}
_ALIAS = re.compile(r'pulumi\.Alias\(type_="([^"]+)"\)')
_INVOKE = re.compile(r"pulumi\.runtime\.invoke\('([^']+)'")
_ARGUMENT = re.compile(r"__args__\['([^']+)'\] = (\w+)")
# Methods that say nothing about types. They are most of the text, and parsing is slow.
_BOILERPLATE = re.compile(
    r"^    (?:@(?:\w+\.setter|overload|staticmethod)\n    def "
    r"|def (?:_internal_init|__getitem__|get)\((?!self\)))"
    r".*\n(?:(?:        .*)?\n)*",
    re.MULTILINE,
)


def read_wheel(path: Path) -> dict[str, Module]:
    """The wheel's modules, by the name that their tokens use."""
    folders: dict[str, Module] = {}
    with zipfile.ZipFile(path) as wheel:
        for name in sorted(wheel.namelist()):
            file = PurePosixPath(name)
            if len(file.parts) == 3 and file.suffix == ".py" and file.stem != "__init__":
                module = folders.setdefault(file.parts[1], Module())
                read_file(module, file.stem, wheel.read(name).decode())
    return {
        items[0].token.split(":")[1]: module
        for module in folders.values()
        if (items := module.resources + module.functions)
    }


def read_file(module: Module, stem: str, text: str) -> None:
    """Adds what one source file declares to its module."""
    code = _without_docstrings(text)
    tree = ast.parse(_BOILERPLATE.sub("", code))
    classes = [node for node in tree.body if isinstance(node, ast.ClassDef)]
    if stem == "_enums":
        module.enums.update((node.name, _enum_values(node)) for node in classes)
    elif stem in ("_inputs", "outputs"):
        typed = (node for node in classes if node.decorator_list)
        module.classes.update((node.name, _class(node)) for node in typed)
    elif invoke := _INVOKE.search(code):
        function = next(node for node in tree.body if isinstance(node, ast.FunctionDef))
        module.functions.append(Item(invoke[1], _arguments(function, code), _class(classes[0])))
    elif len(classes) == 2:
        arguments, resource = classes
        token = ast.unparse(resource.decorator_list[0]).split("'")[1]
        aliases = tuple(_ALIAS.findall(code))
        module.resources.append(Item(token, _class(arguments), _class(resource), aliases))


def _without_docstrings(text: str) -> str:
    return '""'.join(text.split('"""')[::2])


def _enum_values(node: ast.ClassDef) -> tuple[str, ...]:
    assigned = (line.value for line in node.body if isinstance(line, ast.Assign))
    values = (value.value for value in assigned if isinstance(value, ast.Constant))
    return tuple(value for value in values if isinstance(value, str))


def _class(node: ast.ClassDef) -> Class:
    methods = [line for line in node.body if isinstance(line, ast.FunctionDef)]
    initializers = [method for method in methods if method.name == "__init__"]
    constants = {name: value for method in initializers for name, value in _constants(method)}
    required = {
        argument.arg
        for method in initializers
        for argument, default in zip(method.args.kwonlyargs, method.args.kw_defaults, strict=True)
        if default is None
    }
    defaulted = {name for method in initializers for name in _defaulted(method)}
    fields = (
        Field(name, _type(m.returns), m.name in required - defaulted, constants.get(m.name))
        for m in methods
        if (name := _getter_name(m))
    )
    return Class(node.name, tuple(fields))


def _constants(initializer: ast.FunctionDef) -> Iterator[tuple[str, str]]:
    """The literals given to `pulumi.set`, which are the tags of unions."""
    for line in initializer.body:
        for statement in line.body if isinstance(line, ast.If) else [line]:
            match statement:
                case ast.Expr(ast.Call(args=[_, ast.Constant(str(key)), ast.Constant(str(tag))])):
                    yield key, tag


def _defaulted(initializer: ast.FunctionDef) -> Iterator[str]:
    for line in initializer.body:
        match line:
            case ast.If(test=ast.Compare(left=ast.Name(name), ops=[ast.Is()])):
                yield name


def _getter_name(method: ast.FunctionDef) -> str | None:
    for decorator in method.decorator_list:
        match decorator:
            case ast.Attribute(attr="getter"):
                return method.name
            case ast.Call(ast.Attribute(attr="getter"), _, [ast.keyword(_, ast.Constant(str(n)))]):
                return n
    return None


def _arguments(function: ast.FunctionDef, code: str) -> Class:
    annotations = {argument.arg: argument.annotation for argument in function.args.args}
    names = dict(_ARGUMENT.findall(code))
    fields = (Field(name, _type(annotations[local])) for name, local in names.items())
    return Class(function.name, tuple(fields))


def _type(node: ast.expr | None) -> Type:
    match node:
        case ast.Constant(str(name)):
            return Named(name.rsplit(".", 1)[-1])
        case ast.Attribute(attr=name) if name in _SCALARS:
            return Scalar(_SCALARS[name])
        case ast.Subscript(ast.Name(wrapper) | ast.Attribute(attr=wrapper), inner):
            return _generic(wrapper, inner.elts if isinstance(inner, ast.Tuple) else [inner])
    return ANY


def _generic(wrapper: str, arguments: list[ast.expr]) -> Type:
    if wrapper in _TRANSPARENT:
        return _type(arguments[0])
    if wrapper == "Sequence":
        return ListOf(_type(arguments[0]))
    if wrapper == "Mapping":
        return MapOf(_type(arguments[1]))
    types = (_type(argument) for argument in arguments)
    flat = (o for t in types for o in (t.options if isinstance(t, Choice) else [t]))
    options = tuple(dict.fromkeys(flat))
    return options[0] if len(options) == 1 else Choice(options)
