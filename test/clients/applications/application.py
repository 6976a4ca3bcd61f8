"""What the drivers of whole applications share: the timed loop and the two lines of output."""

import hashlib
import time
from collections.abc import Callable

import numpy as np


def time_and_report(
    steps: int, step: Callable[[], object], result: Callable[[], np.ndarray]
) -> None:
    """Runs one untimed step, then times `steps` more and the fetching of their result."""
    step()
    result()
    start = time.perf_counter()
    for _ in range(steps):
        step()
    values = result()
    seconds = time.perf_counter() - start
    print("checksum", hashlib.sha256(values.tobytes()).hexdigest())
    print(f"seconds {seconds:.6f}")
