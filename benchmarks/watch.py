"""Watches and slows other processes."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import psutil


def children(marker: str) -> list[psutil.Process]:
    """This process's descendants whose command line holds `marker`."""
    found = []
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            found += [child] * (marker in " ".join(child.cmdline()))
    return found


@contextmanager
def repeating(action: Callable[[], None]) -> Iterator[None]:
    done = threading.Event()

    def repeat() -> None:
        while not done.is_set():
            with suppress(psutil.Error):
                action()

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


@contextmanager
def peak_megabytes(processes: list[psutil.Process]) -> Iterator[list[float]]:
    """The most memory that any of the processes has had: resident, and of that its own (not shared code)."""
    peak = [0.0, 0.0]

    def look() -> None:
        time.sleep(0.02)
        for memory in (process.memory_info() for process in processes):
            peak[:] = max(peak[0], memory.rss / 1e6), max(peak[1], (memory.rss - memory.shared) / 1e6)

    with repeating(look):
        yield peak


@contextmanager
def slowed(processes: list[psutil.Process], times: int) -> Iterator[None]:
    """Lets the processes run for one part in `times`. DevTools' own throttle leaves workers at full speed."""

    def cycle() -> None:
        time.sleep(0.005)
        for process in processes:
            with suppress(psutil.Error):
                process.suspend()
        time.sleep(0.005 * (times - 1))
        for process in processes:
            with suppress(psutil.Error):
                process.resume()

    with repeating(cycle):
        yield
