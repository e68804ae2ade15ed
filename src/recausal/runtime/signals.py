"""SIGINT handling that exits immediately while a kernel runs, and never while files are being written."""

import multiprocessing
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from contextvars import copy_context
from threading import Thread

import psutil

from recausal.runtime.errors import INTERRUPTED_MESSAGE

SIGINT_EXIT_STATUS = 130
SIGNAL_POLL_INTERVAL_SECONDS = 0.1
WATCHDOG_POLL_INTERVAL_SECONDS = 0.2


def _block_sigint() -> None:
    if hasattr(signal, "pthread_sigmask"):  # Worker processes inherit the mask, so they print no tracebacks.
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})


def run_interruptibly[Result](function: Callable[[], Result]) -> Result:
    """Return `function()`, or exit the process on SIGINT.

    Python handles signals only between bytecodes, so `function` runs in a worker thread while the main thread waits.
    """
    executor = ThreadPoolExecutor(1, initializer=_block_sigint)
    future = executor.submit(copy_context().run, function)  # The context holds the current progress stage.
    try:
        while not wait([future], timeout=SIGNAL_POLL_INTERVAL_SECONDS).done:
            pass
    except KeyboardInterrupt:
        print(INTERRUPTED_MESSAGE, file=sys.stderr, flush=True)
        for child in multiprocessing.active_children():
            child.terminate()
        os._exit(SIGINT_EXIT_STATUS)  # `sys.exit` would join the thread that runs the kernel.
    return future.result()


@contextmanager
def ignore_sigint() -> Iterator[None]:
    """Ignore SIGINT within the context."""
    previous_handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous_handler)


def start_parent_watchdog(parent_pid: int) -> None:
    """Start a thread that exits this worker process when the process `parent_pid` ends, even by SIGKILL."""

    def monitor_parent() -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(parent_pid)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(WATCHDOG_POLL_INTERVAL_SECONDS)
        os._exit(1)

    Thread(target=monitor_parent, daemon=True).start()
