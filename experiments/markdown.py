"""Markdown tables."""

from collections.abc import Iterable, Sequence


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = (
        [cell.replace("|", "\\|") for cell in row] for row in (header, ["---"] * len(header), *rows)
    )
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
