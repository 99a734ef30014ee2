"""Fill a fleet's export in parts, on all of this machine's cores."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from joblib import Parallel, cpu_count, delayed

from gridseer.cli.output import writing
from gridseer.cli.terminal import progress_bar
from gridseer.workflows.filling.options import FileFillOptions
from gridseer.workflows.filling.parts import fill_part, join_parts, split_fleet
from gridseer.workflows.filling.summary import FillSummary, add_summaries, findings_summary

READING_SHARE = 0.2  # of the progress bar


def fill_in_parts(file: Path, options: FileFillOptions, output: Path | None) -> FillSummary:
    # Beside the output, since the system's temporary folder is often in memory.
    with tempfile.TemporaryDirectory(prefix=".gridseer-", dir=output and output.parent.resolve()) as folder:
        with progress_bar("reading") as progress:
            parts, findings = split_fleet(
                file, Path(folder), options, lambda stage, share: progress(stage, READING_SHARE * share)
            )
            summaries = [findings_summary(findings)]
            fills = Parallel(min(cpu_count(), len(parts)), return_as="generator")
            for done, summary in enumerate(fills(delayed(_fill)(part, options) for part in parts), 1):
                summaries.append(summary)
                progress("filling", READING_SHARE + (1 - READING_SHARE) * done / len(parts))
        with writing(output) as target:
            join_parts(_results(parts), target, options)
    return add_summaries(summaries)


def _fill(part: Path, options: FileFillOptions) -> FillSummary:
    return fill_part(part, part.with_suffix(".csv"), options, lambda _stage, _share: None)


def _results(parts: list[Path]) -> Iterator[IO[bytes]]:
    for part in parts:
        with part.with_suffix(".csv").open("rb") as result:
            yield result
