"""`spacy-gtee extract`: events from text files, folders, JSON Lines, CSV and standard input."""

import sys
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from spacy_gtee.cli.models import load_pipeline
from spacy_gtee.errors import InputError

InputFormat = Literal["text", "lines", "jsonl", "csv"]
OutputFormat = Literal["jsonl", "csv", "tsv", "spacy", "parquet"]


def extract(
    inputs: Annotated[list[Path] | None, Argument(help="Files and folders; - is standard input.")] = None,
    text: Annotated[list[str] | None, Option(help="A text to process. May be repeated.")] = None,
    model: Annotated[str | None, Option("--model", "-m", help="A pipeline's folder or package.")] = None,
    output: Annotated[Path | None, Option("--output", "-o", help="Default: standard output.")] = None,
    input_format: Annotated[InputFormat | None, Option("--from", help="Default: by extension.")] = None,
    output_format: Annotated[OutputFormat | None, Option("--to", help="Default: by extension.")] = None,
    text_field: Annotated[str, Option(help="The field or column that holds the text.")] = "text",
    id_field: Annotated[str, Option(help="The field or column that holds the id.")] = "id",
    types: Annotated[list[str] | None, Option(help="Only these event types, separated by commas.")] = None,
    threshold: Annotated[float | None, Option(help="The extractor's threshold, from 0 to 1.")] = None,
    paie: Annotated[bool, Option("--paie", help="Add the bundled PAIE to the bundled extractor.")] = False,
    gpu_id: Annotated[int, Option("--gpu-id", "-g", help="The GPU to use, or -1 for the CPU.")] = -1,
    batch_size: Annotated[int, Option(min=1, help="The most documents in a batch.")] = 256,
    resume: Annotated[bool, Option("--resume/--restart", help="Reuse an interrupted run's work.")] = True,
    ray: Annotated[bool, Option("--ray", help="Share the work among Ray workers on this machine.")] = False,
    ray_address: Annotated[str | None, Option(help="Run on the Ray cluster at this address.")] = None,
    workers: Annotated[int | None, Option(min=1, help="Ray workers. Default: one a CPU or GPU.")] = None,
    quiet: Annotated[bool, Option("--quiet", "-q", help="Print errors only.")] = False,
) -> None:
    """Extract events from text files, folders, JSON Lines, CSV or standard input."""
    from spacy_gtee.batch.cluster import run_on_ray
    from spacy_gtee.batch.destination import Destination
    from spacy_gtee.batch.inputs import STDIN, Reader, find_files
    from spacy_gtee.batch.job import Job, run_here
    from spacy_gtee.batch.records import batches, make_record
    from spacy_gtee.batch.worker import Settings

    ray = ray or ray_address is not None
    if paie and model:
        raise InputError(
            "--paie goes with the bundled extractor; add PAIE to your own pipeline with add_pipe"
        )
    if workers and not ray:
        raise InputError("--workers needs --ray")
    if not inputs and not text:
        if sys.stdin.isatty():
            raise InputError('nothing to read; give files, folders, standard input or --text "A sentence."')
        inputs = [STDIN]
    files, passed_over = find_files(inputs or [])
    destination = Destination(output, output_format, partitioned=ray)
    destination.check(files)

    event_types = [name.strip() for names in types for name in names.split(",")] if types else None
    settings = Settings(
        load_pipeline, model, paie, event_types, threshold, gpu_id, as_docs=destination.format == "spacy"
    )
    job = Job(settings, partial(run_on_ray, address=ray_address, workers=workers) if ray else run_here, quiet)
    if passed_over:
        job.note(f"Passed over {len(passed_over):,} of no known kind, such as {passed_over[0]}.")
    typed = [make_record(f"text:{number}", {"text": each}) for number, each in enumerate(text or [], 1)]
    reader = Reader(job.report, input_format, text_field, id_field)
    job.run(
        batches(chain(typed, chain.from_iterable(map(reader.read, files))), batch_size), destination, resume
    )

    if job.documents and (output or job.problems):
        resumed = f", {job.resumed:,} of them from an interrupted run" if job.resumed else ""
        job.note(f"Documents written: {job.documents:,}{resumed}. Errors: {job.problems:,}.")
    if job.problems:
        raise typer.Exit(1)
    if not job.documents:
        raise InputError(f"{files[0]}: no documents")
