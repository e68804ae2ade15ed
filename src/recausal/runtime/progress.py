"""One monotonic progress bar for a whole run, displayed only on request.

Each stage covers a fraction of the remaining range of its enclosing stage, so no stage depends on the total work.
"""

import sys
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from threading import Event, Thread

from tqdm import tqdm

REFRESH_INTERVAL_SECONDS = 0.25  # A run that ends before the first refresh displays no bar.
BAR_FORMAT = "{percentage:3.0f}%|{bar:30}| {elapsed} {desc}"


@dataclass
class ProgressState:
    """The values that the rendering thread displays."""

    description: str = "Starting"
    position: float = 0.0  # from 0 to 1
    description_override: str = ""  # If not empty, it replaces `description`.


@dataclass
class ProgressStage:
    """A part of a run, which advances the position of `state` up to `end_position`."""

    state: ProgressState
    end_position: float

    def advance_position(self, completed_work: float, remaining_work: float) -> None:
        """Advance by the work completed since the last call. `remaining_work` is an estimate, and may grow later."""
        remaining_range = self.end_position - self.state.position
        self.state.position += remaining_range * completed_work / (completed_work + remaining_work)

    def track_results[Result](self, results: Iterable[Result], tasks: Sized) -> Iterator[Result]:
        """Yield `results`, one per element of `tasks`, and advance the position for each."""
        for completed_count, result in enumerate(results, 1):
            self.advance_position(1, len(tasks) - completed_count)
            yield result


_current_stage = ContextVar[ProgressStage | None]("current_stage", default=None)


def _render_progress_bar(state: ProgressState, stop_event: Event) -> None:
    """Redraw the bar until `stop_event` is set. A separate thread keeps it updating during kernels and imports."""
    with tqdm(
        total=1.0,
        file=sys.stderr,
        delay=REFRESH_INTERVAL_SECONDS / 2,
        mininterval=0,
        miniters=0,
        leave=False,
        bar_format=BAR_FORMAT,
    ) as bar:
        while not stop_event.wait(REFRESH_INTERVAL_SECONDS):
            bar.set_description_str(state.description_override or state.description, refresh=False)
            bar.update(min(state.position, 1.0) - bar.n)


@contextmanager
def _activate_stage(stage: ProgressStage | None) -> Iterator[None]:
    token = _current_stage.set(stage)
    try:
        yield
    finally:
        _current_stage.reset(token)


@contextmanager
def display_progress_bar(is_enabled: bool) -> Iterator[None]:
    """Start a progress bar, unless one is active. If not `is_enabled`, the enclosed stages update no bar."""
    if not is_enabled or _current_stage.get():
        with _activate_stage(_current_stage.get() if is_enabled else None):
            yield
        return
    state = ProgressState()
    stop_event = Event()
    render_thread = Thread(target=_render_progress_bar, args=(state, stop_event), daemon=True)
    render_thread.start()
    try:
        with _activate_stage(ProgressStage(state, 1.0)):
            yield
    finally:
        stop_event.set()
        render_thread.join()


@contextmanager
def track_progress(description: str = "", fraction: float = 1.0) -> Iterator[ProgressStage]:
    """Open a stage that covers `fraction` of the remaining range. An empty `description` keeps the current one."""
    if (outer_stage := _current_stage.get()) is None:
        yield ProgressStage(ProgressState(), 1.0)
        return
    state = outer_stage.state
    outer_description = state.description
    stage = ProgressStage(state, state.position + fraction * (outer_stage.end_position - state.position))
    state.description = description or outer_description
    with _activate_stage(stage):
        yield stage
    state.description = outer_description
    state.position = stage.end_position


def get_progress_state() -> ProgressState:
    """Return the state of the active bar, or a detached one. Other threads do not inherit the context variable."""
    stage = _current_stage.get()
    return stage.state if stage else ProgressState()
