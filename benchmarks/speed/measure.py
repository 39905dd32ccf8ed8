"""The cost of one whole process."""

import json
import os
import statistics
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tests.support.project import Project
from tests.support.warehouses import Postgres, Warehouse

# A child starts with its parent's peak memory, so a process much smaller than this one launches it.
LAUNCHER = """
import json, os, sys, time
started = time.perf_counter()
child = os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ)
_, status, usage = os.wait4(child, 0)
wall = time.perf_counter() - started
peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
with open(sys.argv[1], "w") as file:
    json.dump([usage.ru_utime + usage.ru_stime, wall, peak], file)
sys.exit(os.waitstatus_to_exitcode(status))
"""
BACKEND_EXIT_SECONDS = 0.2


class Cost(NamedTuple):
    cpu_seconds: float
    wall_seconds: float
    peak_megabytes: float
    # Postgres does its share of the work in processes of its own.
    server_cpu_seconds: float

    @property
    def total_cpu_seconds(self) -> float:
        return self.cpu_seconds + self.server_cpu_seconds


class Command(NamedTuple):
    project: Project
    arguments: Sequence[str | Path]
    env: dict[str, str] | None = None


def measure(command: Command) -> tuple[Cost, str]:
    """Also returns what it printed. Raises unless it succeeds, since a failure can be very cheap."""
    project, figures = command.project, command.project.path / "cost.json"
    server_before = _server_cpu_seconds(project.warehouse)
    launch = (sys.executable, "-S", "-c", LAUNCHER, figures)
    result = project.run_program(*launch, *command.arguments, env=command.env).succeeded()
    server_cpu = _server_cpu_seconds(project.warehouse) - server_before
    return Cost(*json.loads(figures.read_text()), server_cpu), result.stdout


def median(costs: list[Cost]) -> Cost:
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def _server_cpu_seconds(warehouse: Warehouse) -> float:
    """The CPU time of the server's finished backends, where Linux's /proc tells it."""
    if not isinstance(warehouse, Postgres) or sys.platform != "linux":
        return 0.0
    time.sleep(BACKEND_EXIT_SECONDS)
    fields = Path(f"/proc/{warehouse.server.process.pid}/stat").read_text().rsplit(")", 1)[1].split()
    children_user, children_system = fields[13:15]
    return (int(children_user) + int(children_system)) / os.sysconf("SC_CLK_TCK")
