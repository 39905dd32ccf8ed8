"""What is known of a warehouse before its driver is imported, and how its folder is found.

A warehouse is the folder `warehouse/<type>/`, named as the `type` of a dbt profile, and an extra of the same
name. Its `__init__.py` imports no driver, and holds an `ADAPTER`.
"""

from abc import ABC, abstractmethod
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import seawall.warehouse
from seawall.core.errors import CouldNotCheck
from seawall.warehouse.pattern_lacks import PatternLacks
from seawall.warehouse.target import Target

if TYPE_CHECKING:
    from seawall.warehouse.base import Warehouse


class Adapter(ABC):
    """Only `title` and `warehouse_class` must be given. The defaults are those of an ordinary server."""

    extra_with_dbt: ClassVar[str | None] = None
    """Seawall's extra that holds dbt and its adapter, if one does."""
    is_embedded: ClassVar[bool] = False
    """Whether an open connection keeps dbt out, and changes the state of the whole process."""
    login_uses_terminal: ClassVar[bool] = False

    folds_to_upper_case: ClassVar[bool] = False
    """Whether a bare name is stored in upper case. dbt then leaves names unquoted by default."""
    reads_external_location: ClassVar[bool] = False
    """Whether a dbt source may be a file."""
    date_units_are_values: ClassVar[bool] = False
    """False where a bare word in a unit's place is a keyword, as in `dateadd(day, 1, x)`."""
    has_method_calls: ClassVar[bool] = False
    """Whether `name.upper()` is a function of a column, and not one in a schema."""

    knows_load_times: ClassVar[bool] = False
    """Whether the catalog says when a table was last written to."""
    json_keys_families: ClassVar[tuple[str, ...]] = ()
    """The only families of types that a `json_keys` gate can read. Empty for any."""
    pattern_lacks: ClassVar[PatternLacks] = ()
    patterns_are_re2: ClassVar[bool] = False

    @property
    def name(self) -> str:
        """A profile's `type`, which is also the dialect of its types and of its SQL."""
        return type(self).__module__.rpartition(".")[2]

    @property
    @abstractmethod
    def title(self) -> str: ...

    @abstractmethod
    def warehouse_class(self) -> "type[Warehouse]":
        """Imports the driver, so it raises `ImportError` without the extra."""

    def run_dir(self, target: Target) -> Path:
        """The folder to which the profile's paths are relative, and so where dbt must run."""
        return target.project_dir

    def anchored(self, target: Target) -> Target:
        """The same target, from whatever folder it is opened later."""
        return target

    def connecting(self, target: Target) -> str:
        """What to show while a connection takes its time."""
        return f"Connecting to target '{target.name}'"

    def serving_warning(self, target: Target) -> str | None:
        """What a long-running reader would do to dbt's runs."""
        return None

    def release_dbt(self) -> None:  # noqa: B027
        """Closes what dbt-core left open in this process, if it would keep others out."""


@cache
def adapter_names() -> tuple[str, ...]:
    folders = map(Path, seawall.warehouse.__path__)
    return tuple(sorted(file.parent.name for folder in folders for file in folder.glob("*/__init__.py")))


def find_adapter(name: str) -> Adapter | None:
    return import_module(f"seawall.warehouse.{name}").ADAPTER if name in adapter_names() else None


def adapter_of(target: Target) -> Adapter:
    if adapter := find_adapter(target.adapter):
        return adapter
    raise CouldNotCheck(
        f"{target.place}: the adapter '{target.adapter}' is not supported. Seawall works on "
        f"{supported('and')}. Pass another --target, and leave this one out of the dbt var `seawall_targets`."
    )


def supported(conjunction: str) -> str:
    """Every warehouse's title, for a message."""
    *others, last = (adapter.title for adapter in map(find_adapter, adapter_names()) if adapter)
    return f"{', '.join(others)} {conjunction} {last}"
