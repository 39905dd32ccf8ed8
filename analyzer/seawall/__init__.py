"""Seawall's Python API. Start with `open_project`; `docs/python-api.md` describes the rest."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from seawall.contracts.comparison import Violation
    from seawall.core.errors import CouldNotCheck, InputError, NotFound, SeawallError
    from seawall.core.events import Event, SourceStatus
    from seawall.digest.digest import Digest
    from seawall.digest.recovery import Recovery
    from seawall.project import Project, open_project
    from seawall.record.violations import ContractReport, Unchecked

__all__ = [
    "ContractReport",
    "CouldNotCheck",
    "Digest",
    "Event",
    "InputError",
    "NotFound",
    "Project",
    "Recovery",
    "SeawallError",
    "SourceStatus",
    "Unchecked",
    "Violation",
    "open_project",
]

# Every command imports this package, so a name is loaded only when it is first used.
_MODULES = {
    "contracts.comparison": ("Violation",),
    "core.errors": ("CouldNotCheck", "InputError", "NotFound", "SeawallError"),
    "core.events": ("Event", "SourceStatus"),
    "digest.digest": ("Digest",),
    "digest.recovery": ("Recovery",),
    "project": ("Project", "open_project"),
    "record.violations": ("ContractReport", "Unchecked"),
}

# Hidden from type checkers, for which it would make every misspelt name valid.
if not TYPE_CHECKING:

    def __getattr__(name):
        for module, names in _MODULES.items():
            if name in names:
                return getattr(import_module(f"seawall.{module}"), name)
        raise AttributeError(f"module 'seawall' has no attribute '{name}'")

    def __dir__():
        return sorted({*globals(), *__all__})
