"""Progress shows on a terminal, and leaves no trace in what stays on it."""

import os
import pty
import re
import subprocess
import sys

SCRIPT = """
import sys
from seawall.terminal import progress
from seawall.terminal.output import emit, tell

progress.DELAY_SECONDS = 600
with progress.working("Quick"):
    tell("first")
print("rich" in sys.modules, flush=True)
progress.DELAY_SECONDS = 0
with progress.working("Outer"):
    with progress.working(lambda: "Inner [red]\\x1b"):
        sys.stdin.readline()
    tell("second")
    sys.stdin.readline()
emit("result\\n")
"""
COMMAND = [sys.executable, "-c", SCRIPT]


def screen(written):
    """What a terminal shows in the end."""
    lines, row = [""], 0
    for piece in re.findall(r"\x1b\[[?\d;]*[a-zA-Z]|\n|[^\x1b\r\n]+", written):
        if piece == "\n":
            row += 1
            lines += [""] * (row == len(lines))
        elif piece == "\x1b[1A":
            row -= 1
        elif piece == "\x1b[2K":
            lines[row] = ""
        elif not piece.startswith("\x1b"):
            lines[row] += piece
    return "\n".join(lines).split()


def test_a_terminal_shows_the_innermost_label_and_keeps_only_the_output():
    terminal, its_end = pty.openpty()
    written = b""
    with subprocess.Popen(
        COMMAND, stdin=subprocess.PIPE, stdout=its_end, stderr=its_end, env={"TERM": "xterm"}, bufsize=0
    ) as process:
        os.close(its_end)
        for awaited in (rb"Inner \[red\]\\x1b", rb"second.*Outer"):
            while not re.search(awaited, written, re.DOTALL):
                written += os.read(terminal, 4096)
            process.stdin.write(b"\n")
        while b"result" not in written:
            written += os.read(terminal, 4096)
    os.close(terminal)
    assert b"Quick" not in written
    assert screen(written.decode()) == ["first", "False", "second", "result"]
    assert written.rfind(b"\x1b[?25h") > written.rfind(b"\x1b[?25l")


def test_a_pipe_gets_no_progress():
    forcing = {"TERM": "xterm", "FORCE_COLOR": "1"}
    check = "\nwith progress.working('Slow'): assert __import__('threading').active_count() == 1"
    done = subprocess.run(
        [*COMMAND[:2], SCRIPT + check], input="\n\n", capture_output=True, text=True, env=forcing
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "False\nresult\n", "first\nsecond\n")
