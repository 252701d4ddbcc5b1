"""Messages and progress on stderr, and the one place where errors become exit codes."""

import functools
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer

from lfsr_cli.errors import LfsrError, UsageError, unforeseen
from lfsr_cli.progress import unreported

if TYPE_CHECKING:
    from rich.console import Console

log = logging.getLogger("lfsr_cli")

_LABELS = {logging.ERROR: ("error: ", "red"), logging.WARNING: ("warning: ", "yellow")}


class Reporter(logging.Handler):
    def __init__(self, quiet: bool, verbose: bool) -> None:
        super().__init__()
        self.quiet, self.verbose = quiet, verbose

    @functools.cached_property
    def console(self) -> "Console":
        from rich.console import Console

        # Markup is off, since file names may hold brackets.
        return Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)

    def emit(self, record: logging.LogRecord) -> None:
        label, style = _LABELS.get(record.levelno, ("", None))
        self.console.print(label + record.getMessage(), style=style)
        if self.verbose and record.exc_info:
            self.console.print(logging.Formatter().formatException(record.exc_info))

    @contextmanager
    def progress(self) -> Iterator[Callable[[float], None]]:
        """Shows a bar, in a terminal, and gives the function that sets it to a share between 0 and 1."""
        if self.quiet or not self.console.is_terminal:
            yield unreported
            return
        from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn

        columns = BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
        with Progress(*columns, console=self.console, transient=True, speed_estimate_period=3600) as bar:
            task = bar.add_task("", total=1)
            yield lambda share: bar.update(task, completed=share)


@contextmanager
def reporting(quiet: bool = False, verbose: bool = False) -> Iterator[Reporter]:
    reporter = Reporter(quiet, verbose)
    level = log.level
    log.setLevel(logging.DEBUG if verbose else logging.WARNING if quiet else logging.INFO)
    log.addHandler(reporter)
    try:
        yield reporter
    except LfsrError as error:
        log.exception("%s", error)
        raise typer.Exit(2 if isinstance(error, UsageError) else 1) from error
    except KeyboardInterrupt:
        log.error("interrupted")
        raise typer.Exit(130) from None
    except (typer.Exit, BrokenPipeError):  # Typer ends quietly when the reader of a pipe has gone
        raise
    except Exception as error:
        log.exception("%s", unforeseen(error))
        raise typer.Exit(1) from error
    finally:
        log.removeHandler(reporter)
        log.setLevel(level)


def print_table(header: list[str], rows: list[list[str]], text_columns: int) -> None:
    """Prints to stdout, and never wraps or cuts. The columns after the first `text_columns` are set right."""
    from rich.console import Console
    from rich.table import Table

    table = Table(box=None, pad_edge=False, show_header=bool(header))
    for index in range(len(rows[0])):
        table.add_column(header[index] if header else "", justify="left" if index < text_columns else "right")
    for row in rows:
        table.add_row(*row)
    Console(markup=False, emoji=False, highlight=False, width=10_000).print(table)
