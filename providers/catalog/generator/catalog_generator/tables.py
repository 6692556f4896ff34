"""Reads the tables of facts that are kept beside the generator."""

from __future__ import annotations

import csv
import sys
from pathlib import Path

Row = dict[str, str]

GENERATOR = Path(__file__).resolve().parent.parent


def rows(name: str) -> list[Row]:
    """A table's rows. Comments are passed over, and a line may end before its empty cells."""
    text = (GENERATOR / "tables" / f"{name}.tsv").read_text(encoding="utf-8")
    lines = (line for line in text.splitlines() if not line.startswith("#"))
    return list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE, restval=""))


def deliver(path: Path, content: bytes, *, check: bool) -> None:
    """Writes a generated file, or with `check` ends the program if it differs."""
    if not check:
        path.write_bytes(content)
    elif path.read_bytes() != content:
        sys.exit(f"error: {path} is not what these inputs give; run again without --check")
