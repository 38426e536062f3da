"""A progress bar on standard error, so that standard output stays one document."""

import contextlib
from collections.abc import Callable, Iterator

from rich.console import Console
from rich.progress import Progress, TimeElapsedColumn


@contextlib.contextmanager
def progress_bar(title: str, total: int, *, done: int = 0, keep: bool = False) -> Iterator[Callable[..., None]]:
    """Yields `advance(amount, note=None)`. Off a terminal only a bar that is kept is printed, at its end."""
    console = Console(stderr=True)
    if not (keep or console.is_terminal):
        yield lambda amount, note=None: None
        return
    with Progress(
        *Progress.get_default_columns(),
        TimeElapsedColumn(),
        console=console,
        transient=not keep,
        redirect_stdout=False,
        refresh_per_second=2,
    ) as progress:
        task = progress.add_task(title, total=total, completed=done)

        def advance(amount: int, note: str | None = None) -> None:
            progress.update(task, advance=amount, description=note and f"{title} ({note})")
            if note and keep and not console.is_terminal:
                console.print(f"{title} {progress.tasks[0].percentage:3.0f}%  {note}", highlight=False)

        yield advance
