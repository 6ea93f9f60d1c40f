"""Worker processes for a study."""

import atexit
import multiprocessing
import os
import signal
import threading
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from gammacore import parallel


def process_pool(workers: int = parallel.CORES) -> ProcessPoolExecutor:
    """One process to a core. A script that uses it needs the usual `if __name__ == "__main__":` guard."""
    # Not forked: a copy of a process that has threads, as the window does, can deadlock.
    return ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _prepare)


def _prepare() -> None:
    from threadpoolctl import threadpool_limits

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The study cancels its workers itself.
    parallel.CORES = 1  # The other cores have workers of their own.
    threadpool_limits(1)
    atexit.register(os._exit, 0)  # Dismantling Numba and pandas at exit would only keep the user waiting.
    # Once glibc has freed a block this large it keeps smaller ones, and does not map them anew for each file.
    np.empty(16 << 20, np.uint8)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
