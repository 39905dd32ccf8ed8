"""The time that `seawall impact` takes on a large project, with and without its cache."""

import argparse
import tempfile
from pathlib import Path

from benchmarks.markdown import markdown_table
from benchmarks.speed.measure import Command, measure, median
from seawall.lineage.models import CACHE_FILE
from tests.support.project import SCRIPTS, Project
from tests.support.warehouses import DuckDB

COLUMNS = [f"c{number}" for number in range(20)]


def model_sql(number: int) -> str:
    """Every model is downstream of the one source, which is the slowest case."""
    if number == 0:
        return f"select id, {', '.join(COLUMNS)} from {{{{ source('shop', 'orders') }}}}"
    sums = ", ".join(f"a.{name} + coalesce(b.{name}, {number}) as {name}" for name in COLUMNS)
    return f"""
        with a as (select * from {{{{ ref('m{(number - 1) // 2}') }}}}),
        b as (select * from {{{{ ref('m{(number - 1) // 3}') }}}} where c0 > {number}),
        final as (select a.id, {sums} from a left join b on a.id = b.id)
        select * from final
    """


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=1000)
    count = parser.parse_args().models
    with tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder) / "project", DuckDB(Path(folder)))
        project.set_sources({"shop.orders": None})
        project.set_models(**{f"m{number}": model_sql(number) for number in range(count)})
        project.dbt("parse").succeeded()
        command = Command(project, [SCRIPTS / "seawall", "impact", "shop.orders.c7", "--format", "csv"])
        cold, first = measure(command)
        assert first.count(",certain,") == count and (project.path / "target" / CACHE_FILE).exists()
        runs = [measure(command) for _ in range(3)]
        assert all(output == first for _, output in runs)
    costs = {"Empty": cold, "Full": median([cost for cost, _ in runs])}
    rows = [
        [name, f"{cost.cpu_seconds:.2f}", f"{cost.wall_seconds:.2f}", f"{cost.peak_megabytes:.0f}"]
        for name, cost in costs.items()
    ]
    print(markdown_table([f"Cache, {count:,} models", "CPU (s)", "Wall (s)", "Peak (MB)"], rows))


if __name__ == "__main__":
    main()
