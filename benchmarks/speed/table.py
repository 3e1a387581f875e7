"""The table of results, in Markdown."""

from typing import NamedTuple

HEADER = "| What | Input | Python | `pipeline` | Command | Peer |\n|---|---|---|---|---|---|"


class Skipped(Exception):
    """A section lacks something that it needs."""


class Row(NamedTuple):
    what: str
    input: str
    python: str = ""
    pipeline: str = ""
    command: str = ""
    peer: str = ""

    def __str__(self) -> str:
        return f"| {' | '.join(self)} |"


def seconds(value: float) -> str:
    return f"{value:.2g} s" if value < 1 else f"{value:.1f} s"
