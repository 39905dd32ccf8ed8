"""A `seawall watch` that runs beside a test or a benchmark."""

import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from tests.support.project import SCRIPTS, Project


class Watch:
    def __init__(self, process: subprocess.Popen) -> None:
        self.process = process
        self.lines: list[str] = []

    def read_until(self, text: str) -> str:
        """The next line that contains `text`."""
        for line in self.process.stderr:
            self.lines.append(line.rstrip())
            if text in line:
                return line
        raise AssertionError(f"seawall watch ended before it said '{text}':\n" + "\n".join(self.lines))

    def stop(self, signal_number: int) -> int:
        self.process.send_signal(signal_number)
        self.lines += self.process.stderr.read().splitlines()
        return self.process.wait()


@contextmanager
def watching(
    project: Project, *arguments: str, guard_seconds: int = 600, **variables: str
) -> Iterator[Watch]:
    """`guard_seconds` only ends a hang."""
    command = [SCRIPTS / "seawall", "watch", *arguments]
    environment = project.environment(env=variables)
    with subprocess.Popen(
        command, cwd=project.path, env=environment, stderr=subprocess.PIPE, text=True
    ) as process:
        guard = threading.Timer(guard_seconds, process.kill)
        guard.start()
        try:
            yield Watch(process)
        finally:
            guard.cancel()
            process.kill()
