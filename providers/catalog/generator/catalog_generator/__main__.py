"""The command: `python -m catalog_generator WHEEL TYPES [--check]`."""

from __future__ import annotations

import argparse
import gc
import sys
from pathlib import Path

from . import archive, sdk, sections, tables
from .sources import Sources

_CATALOG = tables.GENERATOR.parent / "catalog.bin"


def main() -> None:
    parser = argparse.ArgumentParser(prog="catalog_generator", description=f"Writes {_CATALOG}.")
    parser.add_argument("wheel", type=Path, help="the pulumi-azure-native wheel")
    parser.add_argument("types", type=Path, help="the folder that fetch-types printed")
    parser.add_argument("--check", action="store_true", help="write nothing; fail if it differs")
    arguments = parser.parse_args()
    # Nearly all that is built stays in use, so collecting only costs time.
    gc.disable()
    try:
        built = sections.build(sdk.read_wheel(arguments.wheel), Sources(arguments.types))
    except OSError as error:
        sys.exit(f"error: {error}")
    tables.deliver(_CATALOG, archive.pack(built), check=arguments.check)


if __name__ == "__main__":
    main()
