"""Batches on Ray Data. Only the driver reads and writes files, so the machines share no file system."""

import logging
import os
import pickle
import sys
import warnings
from collections.abc import Iterator
from contextlib import redirect_stdout
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from unittest.mock import patch

from spacy_gtee.batch.job import Tasks
from spacy_gtee.batch.worker import Part, Settings, Worker
from spacy_gtee.errors import InputError


class _Actor:
    def __init__(self, settings: Settings) -> None:
        self.worker: Worker | InputError
        try:
            self.worker = Worker(settings)
        except InputError as error:
            # Raised here, it would reach the user as pages of Ray's tracebacks.
            self.worker = error

    def __call__(self, block: Any) -> Any:
        import pyarrow as pa

        results = [
            self.worker if isinstance(self.worker, InputError) else (number, self.worker(batch))
            for number, batch in map(pickle.loads, block["task"].to_pylist())
        ]
        return pa.table({"result": [pickle.dumps(result) for result in results]})


def _connect(address: str | None, workers: int | None) -> None:
    options = {"logging_level": logging.ERROR, "log_to_driver": False}
    if address is None:
        # Despite its name, this keeps Ray on the loopback interface on every system.
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
        os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    import ray

    if address is not None:
        try:
            ray.init(address, **options)
        except (ConnectionError, ValueError) as error:
            raise InputError(f"--ray-address {address}: {' '.join(str(error).split())}") from None
        return
    # Even with the dashboard and usage reports off, Ray's API server asks the clouds' metadata
    # addresses where it is running. No option stops that, and nothing here needs the server.
    with (
        patch("ray._private.node.Node.start_api_server"),
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
    ):
        try:
            ray.init("local", num_cpus=workers, include_dashboard=False, **options)
        except Exception as error:  # Ray raises a bare Exception when a busy machine makes it time out.
            raise InputError(f"Ray did not start: {error}") from None


def run_on_ray(
    settings: Settings, tasks: Tasks, *, address: str | None, workers: int | None
) -> Iterator[tuple[int, Part]]:
    if not (find_spec("ray") and find_spec("pyarrow")):
        raise InputError("--ray needs Ray Data: pip install 'ray[data]'")
    # Ray prints its warnings to standard output, where they would land among the records.
    with redirect_stdout(sys.stderr):
        _connect(address, workers)
        import pyarrow as pa
        import ray

        try:
            # Ray's object store spills to disk, so the input may be larger than memory.
            if blocks := [ray.put(pa.table({"task": [pickle.dumps(task)]})) for task in tasks]:
                yield from _map(settings, blocks, workers)
        except ray.exceptions.RayError as error:
            cause = str(error).strip().splitlines()[-1]
            raise InputError(f"Ray failed: {cause} Repeat the command to resume.") from None
        finally:
            ray.shutdown()


def _map(settings: Settings, blocks: list[Any], workers: int | None) -> Iterator[tuple[int, Part]]:
    import ray.data

    logging.getLogger("ray.data").setLevel(logging.ERROR)
    ray.data.DataContext.get_current().enable_progress_bars = False
    resource = "GPU" if settings.gpu_id >= 0 else "CPU"
    if not (workers := workers or int(ray.cluster_resources().get(resource, 0))):
        raise InputError(f"Ray has no {resource}; for a cluster that grows on demand, give --workers")
    if settings.model and Path(settings.model).exists():
        settings = replace(settings, model=str(Path(settings.model).resolve()))
    warnings.filterwarnings("ignore", "`ray_remote_args` is deprecated")
    results = ray.data.from_arrow_refs(blocks).map_batches(
        _Actor,
        # Ray shows each worker its own GPU as the first.
        fn_constructor_args=[replace(settings, gpu_id=min(settings.gpu_id, 0))],
        compute=ray.data.ActorPoolStrategy(min_size=1, max_size=min(workers, len(blocks))),
        batch_size=None,
        batch_format="pyarrow",
        num_cpus=1,
        num_gpus=int(resource == "GPU"),
        # Ray would retry for ever a batch that kills its worker. Ray 2.64 is to drop this option.
        max_task_retries=3,
    )
    for block in results.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
        for result in map(pickle.loads, block["result"].to_pylist()):
            if isinstance(result, InputError):
                raise result
            yield result
