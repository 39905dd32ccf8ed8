"""What a route is given: the way to the record, and the time."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Annotated

from fastapi import Depends, Request

from seawall.core.clock import utc_now
from seawall.core.errors import CouldNotCheck, InputError
from seawall.record.access import RecordAccess
from seawall.warehouse.record import Record


class Context:
    """A route opens the record in its own body, so that it is closed before the response is sent."""

    def __init__(self, request: Request) -> None:
        _refuse_repeats(request)
        self._access: RecordAccess = request.app.state.record_access
        self.project_dir = self._access.project_dir
        self.now = utc_now()

    @contextmanager
    def open(self, *, writable: bool = False) -> Iterator[Record]:
        with ExitStack() as stack:
            try:
                record = stack.enter_context(self._access.open(writable=writable))
            except InputError as fault_of_profile:
                # It is no fault of the caller's.
                raise CouldNotCheck(str(fault_of_profile)) from None
            yield record


def _refuse_repeats(request: Request) -> None:
    """FastAPI would keep the last value and drop the others."""
    for name in request.query_params:
        if name != "tier" and len(request.query_params.getlist(name)) > 1:
            raise InputError(f"query.{name}: given more than once. Only `tier` may be repeated.")


Given = Annotated[Context, Depends()]
