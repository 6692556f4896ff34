"""The command: `python -m catalog_generator WHEEL DATA [--check]`."""

from __future__ import annotations

import argparse
import gc
import sys
from pathlib import Path

from . import archive, sdk, sections
from .sources import Sources

_GENERATOR = Path(__file__).resolve().parent.parent
_CATALOG = _GENERATOR.parent / "catalog.bin"


def main() -> None:
    parser = argparse.ArgumentParser(prog="catalog_generator", description=f"Writes {_CATALOG}.")
    parser.add_argument("wheel", type=Path, help="the pulumi-azure-native wheel")
    parser.add_argument("data", type=Path, help="the folder of arm-types.tar.xz and the tables")
    parser.add_argument("--check", action="store_true", help="write nothing; fail if it differs")
    arguments = parser.parse_args()
    # Nearly all that is built stays in use, so collecting only costs time.
    gc.disable()
    try:
        sources = Sources(arguments.data, _GENERATOR / "corrections.toml")
        modules = sdk.read_wheel(arguments.wheel)
    except OSError as error:
        sys.exit(f"error: {error}")
    catalog = archive.pack(sections.build(modules, sources))
    if not arguments.check:
        _CATALOG.write_bytes(catalog)
    elif _CATALOG.read_bytes() != catalog:
        sys.exit(f"error: {_CATALOG} is not what these inputs give; run again without --check")


if __name__ == "__main__":
    main()
