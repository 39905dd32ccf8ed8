"""Seawall's Python API. Start with `open_project`; `docs/python-api.md` describes the rest."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from seawall.analysis.digest import Digest
    from seawall.analysis.events import NotFound
    from seawall.analysis.recovery import Recovery
    from seawall.analysis.violations import ContractReport, Unchecked
    from seawall.core.contracts import Violation
    from seawall.core.errors import CouldNotCheck, InputError, SeawallError
    from seawall.core.events import Event, SourceStatus
    from seawall.project import Project, open_project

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
    "analysis.digest": ("Digest",),
    "analysis.events": ("NotFound",),
    "analysis.recovery": ("Recovery",),
    "analysis.violations": ("ContractReport", "Unchecked"),
    "core.contracts": ("Violation",),
    "core.errors": ("CouldNotCheck", "InputError", "SeawallError"),
    "core.events": ("Event", "SourceStatus"),
    "project": ("Project", "open_project"),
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
