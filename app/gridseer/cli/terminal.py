"""What the commands show. Results go to stdout, and everything else to stderr."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Column, Table
from rich.text import Text

from gridseer import training
from gridseer.findings import Finding

MOST_FINDINGS_OF_A_KIND = 3
# Control characters, and those that reverse the direction of text.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_NUMBER = re.compile(r"[-+<> \d.,%e]*")

stdout = Console(highlight=False)
stderr = Console(highlight=False, stderr=True)


def plain(text: object, style: str = "") -> Text:
    """Return text that neither Rich nor the terminal will act on."""
    return Text(_UNSAFE.sub(lambda match: ascii(match[0])[1:-1], str(text)), style)


def say(text: str, style: str = "", to: Console = stderr) -> None:
    to.print(plain(text, style), soft_wrap=not to.is_terminal)


def show_findings(findings: Sequence[Finding]) -> None:
    seen: Counter[str] = Counter()
    for finding in findings:
        seen[finding["code"]] += 1
        if seen[finding["code"]] <= MOST_FINDINGS_OF_A_KIND:
            line = Text.assemble(plain(finding["code"], "yellow"), ": ", plain(finding["message"]))
            stderr.print(line, soft_wrap=not stderr.is_terminal)
    if any(count > MOST_FINDINGS_OF_A_KIND for count in seen.values()):
        say(f"Only the first {MOST_FINDINGS_OF_A_KIND} findings of each kind are shown.", "dim")


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    cells = [[plain(cell) for cell in row] for row in rows]
    numeric = [all(_NUMBER.fullmatch(row[at].plain) for row in cells) for at in range(len(header))]
    columns = (
        Column(plain(name), justify="right" if is_number else "left", overflow="fold", no_wrap=is_number)
        for name, is_number in zip(header, numeric, strict=True)
    )
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for row in cells:
        table.add_row(*row)
    stdout.print(table)


@contextmanager
def progress_bar(first_stage: str) -> Iterator[training.Progress]:
    """Show a bar on a terminal, which pulses until the first report."""
    columns = TextColumn("{task.description:<12}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(*columns, console=stderr, transient=True, disable=not stderr.is_terminal) as bar:
        task = bar.add_task(first_stage, total=None)
        yield lambda stage, fraction: bar.update(task, description=plain(stage).plain, completed=fraction, total=1)
