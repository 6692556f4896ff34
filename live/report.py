"""What the person who runs the suite reads."""

from contextlib import suppress
from textwrap import indent


def say(text: str) -> None:
    # A closed terminal or pipe must not come between the suite and its cleanup.
    with suppress(OSError):
        print(text, flush=True)


def verdict(word: str, subject: str, detail: str = "") -> None:
    say(f"{word:7} {subject}\n{indent(detail, ' ' * 8)}".rstrip())
