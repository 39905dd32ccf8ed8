"""Opening the warehouse of a target. A driver is imported only when its adapter is in use."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from seawall.core.errors import CouldNotCheck
from seawall.warehouse.adapter import adapter_of
from seawall.warehouse.base import Warehouse
from seawall.warehouse.target import Target


@contextmanager
def connect(target: Target, *, writable: bool = False) -> Iterator[Warehouse]:
    adapter = adapter_of(target)
    try:
        opened = adapter.warehouse_class()
    except ImportError:
        from seawall.core.dbt_requirement import how_to_install

        raise CouldNotCheck(
            f"Target '{target.name}' is on {adapter.title}, and its driver is not installed. "
            f"{how_to_install(adapter.name)}"
        ) from None
    with closing(opened(target, writable)) as warehouse:
        yield warehouse
