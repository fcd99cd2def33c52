"""Progress bars, on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(title: str, total: float | None, show: bool) -> Iterator[Callable[..., None]]:
    """Yields rich's `update` for one bar: call it with `advance=`, `total=` or `description=`."""
    if not show:  # rich takes longer to set up than a sentence takes to parse.
        yield lambda **changes: None
        return
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    hidden = not console.is_terminal
    with Progress(console=console, transient=True, disable=hidden, redirect_stdout=False) as bars:
        task = bars.add_task(title, total=total)
        yield lambda **changes: bars.update(task, **changes)
