"""What a command shows while it works, and at its end."""

import logging
import sys
import textwrap
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import typer

from talent_pipeline.logs import listening

WIDTH = 100


@contextmanager
def watching() -> Iterator[None]:
    """Shows the product's progress. Its warnings and errors are kept for the end, where they are seen."""
    kept: dict[str, int] = {}

    def hear(record: logging.LogRecord) -> None:
        if record.levelno > logging.INFO:
            kept[record.getMessage()] = record.levelno
        else:
            show(record)

    try:
        with progress_bar() if sys.stdout.isatty() else progress_lines() as show, listening(hear, logging.INFO):
            yield
    finally:
        section("Warnings", [message for message, level in kept.items() if level == logging.WARNING])
        for message in (message for message, level in kept.items() if level > logging.WARNING):
            typer.echo(f"Error: {message}", err=True)


@contextmanager
def progress_lines() -> Iterator[Callable[[logging.LogRecord], None]]:
    start = time.monotonic()
    yield lambda record: typer.echo(f"[{time.monotonic() - start:4.0f} s] {printable(record.getMessage())}")


@contextmanager
def progress_bar() -> Iterator[Callable[[logging.LogRecord], None]]:
    """A record with `steps` gives the bar its length, and one with `step` moves it on."""
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
    from rich.table import Column

    text = TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=True, ratio=1))
    with Progress(
        SpinnerColumn(), BarColumn(20), TimeElapsedColumn(), text, transient=True, expand=True, redirect_stderr=False
    ) as bar:
        task = bar.add_task("Starting.", total=None)

        def show(record: logging.LogRecord) -> None:
            bar.update(task, description=printable(record.getMessage()), advance=hasattr(record, "step"))
            if steps := getattr(record, "steps", 0):
                bar.update(task, total=steps + 1, completed=0)

        yield show


def section(title: str, lines: Iterable[str]) -> None:
    """A titled list. A file, unlike a terminal, gets each item on one line."""
    if items := [f"- {printable(line)}" for line in lines]:
        if sys.stdout.isatty():
            items = [textwrap.fill(item, WIDTH, subsequent_indent="  ") for item in items]
        typer.echo("\n".join(["", title, *items]))


def printable(line: str) -> str:
    """Text from a file must not steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in line)
