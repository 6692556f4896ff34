"""The tokens of version 2 that version 3 spells differently."""

from __future__ import annotations

from collections import defaultdict

from . import sdk

# A module and a name, both in lower case.
Key = tuple[str, str]


def key_of(token: str) -> Key:
    """A token without its package and its API version."""
    _, module, name = token.lower().split(":")
    return module.split("/")[0], name


def resource_aliases(modules: dict[str, sdk.Module]) -> dict[Key, str]:
    """The token that each former token became, where one has the best claim to it."""
    resources = [item for module in modules.values() for item in module.resources]
    claims: dict[Key, dict[str, tuple[bool, bool]]] = defaultdict(dict)
    for item in resources:
        for alias in item.aliases:
            key = key_of(alias)
            strength = (key[1] == item.name.lower(), "/" not in alias)
            claims[key][item.token] = max(strength, claims[key].get(item.token, strength))
    live = {key_of(item.token) for item in resources}
    aliases = {}
    for key in claims.keys() - live:
        best = max(claims[key].values())
        winners = [token for token, strength in claims[key].items() if strength == best]
        if len(winners) == 1:
            aliases[key] = winners[0]
    return aliases


def spellings(modules: dict[str, sdk.Module], former: dict[Key, str]) -> list[str]:
    """The former tokens in their own case, without API versions."""
    tokens = set()
    for item in (item for module in modules.values() for item in module.resources):
        for alias in item.aliases:
            package, module, name = alias.split(":")
            if key_of(alias) in former:
                tokens.add(f"{package}:{module.split('/')[0]}:{name}")
    return sorted(tokens)


def function_aliases(modules: dict[str, sdk.Module], resources: dict[Key, str]) -> dict[Key, str]:
    """Functions have no aliases of their own, so they go where their module's resources went."""
    live = {key_of(item.token): item.token for m in modules.values() for item in m.functions}
    aliases: dict[Key, str] = {}
    moves: set[tuple[str, str]] = set()
    for (module, name), token in resources.items():
        successor, new_name = key_of(token)
        if getter := live.get((successor, f"get{new_name}")):
            aliases[module, f"get{name}"] = getter
        if name == new_name:
            moves.add((module, successor))
    for module, successor in sorted(moves):
        for item in modules[successor].functions:
            aliases.setdefault((module, item.name.lower()), item.token)
    return {key: token for key, token in aliases.items() if key not in live}
