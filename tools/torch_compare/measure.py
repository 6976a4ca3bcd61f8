"""Times the workloads in PyTorch. Each compiles in a process of its own; they are timed in turn."""

import multiprocessing
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any

import torch
import workloads
from report import Row, duration

COPIED_FLOATS = 1 << 27


def burst(function: Callable[..., Any], steps: list[tuple[Any, ...]]) -> float:
    """The time of one step, from a burst of them and one wait."""
    torch.cuda.synchronize()
    start = time.perf_counter()
    for arguments in steps:
        function(*arguments)
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / len(steps)


def median_time(function: Callable[..., Any], steps: list[tuple[Any, ...]]) -> float:
    times: list[float] = []
    while len(times) < 5 or sum(times) * len(steps) < 0.3:
        times.append(burst(function, steps))
    return statistics.median(times)


def workload_of(row: Row) -> workloads.Workload:
    return workloads.BY_NAME[row["workload"]](int(row["rows"]), int(row["columns"]))


def with_empty_caches(folder: str) -> None:
    own = tempfile.mkdtemp(dir=folder)
    os.environ.update(TORCHINDUCTOR_CACHE_DIR=own, TRITON_CACHE_DIR=f"{own}/triton")
    torch.set_grad_enabled(False)


def time_first_results(rows: list[Row], folder: str, pipe: Connection) -> None:
    with_empty_caches(folder)
    # The seconds that the compiler takes to load, once for each process, are left out.
    burst(torch.compile(lambda x: x.cos().sum(-1)), [(workloads.uniform(8, 8),)])
    times = []
    for row in rows:
        work = workload_of(row)
        times.append(burst(torch.compile(work.function, dynamic=False), work.steps[:1]))
    pipe.send(times)


def time_steps(row: Row, mode: str, folder: str, pipe: Connection) -> None:
    with_empty_caches(folder)
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
    work = workload_of(row)
    function = work.function
    if mode != "eager":
        tuning = "reduce-overhead" if mode == "graphs" else None
        function = torch.compile(function, dynamic=False, fullgraph=True, mode=tuning)
    burst(function, work.steps[:20])
    pipe.send("ready")
    pipe.recv()
    pipe.send(median_time(function, work.steps))
    pipe.recv()


def start(task: Callable[..., None], *arguments: Any) -> tuple[Any, Connection]:
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("fork").Process(target=task, args=(*arguments, theirs))
    process.start()
    theirs.close()
    return process, ours


def add_first_results(rows: list[Row], folder: str) -> None:
    """Alone on the machine. Adam's 400 tensors take PyTorch far longer, and would flatter us."""
    timed = [row for row in rows if row["regime"] == "small" and row["workload"] != "Adam"]
    process, pipe = start(time_first_results, timed, folder)
    for row, seconds in zip(timed, pipe.recv(), strict=True):
        row["torch first result"] = seconds
    process.kill()


def add_step_times(rows: list[Row], folder: str) -> None:
    """Nothing is timed while anything compiles."""
    jobs = [(row, mode) for row in rows for mode in ("eager", "compiled", "graphs")]
    workers = [start(time_steps, row, mode, folder) for row, mode in jobs]
    try:
        for _, pipe in workers:
            pipe.recv()
        for (row, mode), (_, pipe) in zip(jobs, workers, strict=True):
            pipe.send("time it")
            row[mode] = pipe.recv()
            print(row["workload"], row["regime"], mode, duration(row[mode]), file=sys.stderr)
    finally:
        for process, _ in workers:
            process.kill()


def add_torch_times(rows: list[Row]) -> dict[str, Any]:
    """Adds PyTorch's figures to each row, and gives what holds for all."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        add_first_results(rows, folder)
        add_step_times(rows, folder)
    # Only now may this process use the GPU, since it forks no more.
    copy = workloads.copy(1, COPIED_FLOATS)
    bandwidth = 8 * COPIED_FLOATS / median_time(copy.function, copy.steps)
    return {"version": str(torch.__version__), "bandwidth": bandwidth}
