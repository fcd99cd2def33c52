"""Terminal output. Control characters in the data are escaped."""

import re
from collections.abc import Iterable, Sequence

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: object) -> str:
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], str(text))


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """The first column is set to the left, and the others to the right."""
    cells = [list(header), *(list(map(printable, row)) for row in rows)]
    first, *rest = (max(map(len, column)) for column in zip(*cells, strict=True))
    lines = ([row[0].ljust(first), *map(str.rjust, row[1:], rest, strict=True)] for row in cells)
    return "\n".join("  ".join(line).rstrip() for line in lines)
