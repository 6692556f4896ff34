"""Writes the catalog's file, in the format that `src/archive.rs` reads."""

from __future__ import annotations

import json
from collections.abc import Callable

import zstandard

from .shapes import Json, Object, compact, objects_in

_LINES_PER_SECTION = 100_000
_COMPRESSION_LEVEL = 15


def _dump(value: Json, number: Callable[[Object], int]) -> str:
    return json.dumps(value, separators=(",", ":"), sort_keys=True, default=number)


def _content(item: Object) -> Json:
    return {"members": item.members} | compact({"containers": item.containers})


def merge_equal(lines: list[Json]) -> dict[Object, int]:
    """Numbers the objects that `lines` lead to from 0, equal ones alike, cycles and all."""
    objects = list(dict.fromkeys(objects_in(lines)))
    outlines: dict[Object, str] = {}
    links: dict[Object, list[Object]] = {item: [] for item in objects}
    for item in objects:

        def link(target: Object, source: Object = item) -> int:
            links[source].append(target)
            if target not in links:
                links[target] = []
                objects.append(target)
            return 0

        outlines[item] = _dump(_content(item), link)
    # Objects start out alike, and are told apart until no more can be.
    numbers = dict.fromkeys(objects, 0)
    while True:
        classes: dict[tuple[object, ...], int] = {}
        keys = ((outlines[item], *(numbers[target] for target in links[item])) for item in objects)
        refined = [classes.setdefault(key, len(classes)) for key in keys]
        if refined == list(numbers.values()):
            return numbers
        numbers = dict(zip(objects, refined, strict=True))


def section_text(lines: list[Json], position: int) -> str:
    """A section's lines, followed by a line for each object that they lead to."""
    numbers = merge_equal(lines)
    first = position * _LINES_PER_SECTION + len(lines)
    distinct = {number: item for item, number in numbers.items()}
    everything = lines + [_content(distinct[number]) for number in range(len(distinct))]
    return "".join(_dump(line, lambda item: first + numbers[item]) + "\n" for line in everything)


def pack(sections: dict[str, list[Json]]) -> bytes:
    compressor = zstandard.ZstdCompressor(level=_COMPRESSION_LEVEL)
    frames = {
        name: compressor.compress(section_text(sections[name], position).encode())
        for position, name in enumerate(sorted(sections))
    }
    directory = "".join(f"{name} {len(frame)}\n" for name, frame in frames.items())
    return directory.encode() + b"\n" + b"".join(frames.values())
