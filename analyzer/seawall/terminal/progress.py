"""One line on a terminal's standard error that says what a slow command is doing."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from seawall.core.phrases import printable

if TYPE_CHECKING:
    from rich.live import Live

DELAY_SECONDS = 0.7
_FRAME_SECONDS = 0.1

Label = str | Callable[[], str]
"""A function is asked again for each frame, so that it can count."""

_labels: list[Label] = []
_drawing = threading.Lock()
_line: "Live | None" = None


@contextmanager
def working(label: Label) -> Iterator[None]:
    """Shows the label if the block takes a while, and erases it afterwards. The innermost label wins."""
    # A server's requests run in other threads, and nobody waits for them at this terminal.
    if not sys.stderr.isatty() or threading.current_thread() is not threading.main_thread():
        yield
        return
    done = threading.Event()
    drawer = None if _labels else threading.Thread(target=_draw_until, args=(done,), daemon=True)
    _labels.append(label)
    if drawer:
        drawer.start()
    try:
        yield
    finally:
        if drawer:
            done.set()
            drawer.join()
        with progress_erased():
            _labels.pop()


@contextmanager
def progress_erased() -> Iterator[None]:
    """Keeps the line away while something else is written. The next frame brings it back."""
    global _line
    with _drawing:
        if _line:
            _line.stop()
            _line = None
        yield


def _draw_until(done: threading.Event) -> None:
    global _line
    started = time.monotonic()
    if done.wait(DELAY_SECONDS):
        return
    from rich.console import Console
    from rich.live import Live
    from rich.spinner import Spinner
    from rich.text import Text

    console = Console(stderr=True)
    spinner = Spinner("dots" if console.encoding.startswith("utf") else "line")
    while console.is_interactive and not done.wait(_FRAME_SECONDS):
        with _drawing:
            label = _labels[-1]
            words = printable(label if isinstance(label, str) else label())
            text = Text.assemble(words, (f" ({time.monotonic() - started:.0f}s)", "dim"))
            text.truncate(console.width - 3, overflow="crop")
            spinner.update(text=text)
            _line = _line or Live(
                spinner,
                console=console,
                auto_refresh=False,
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            _line.start()
            _line.refresh()
