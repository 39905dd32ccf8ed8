"""What the same inputs gave at the ref. It tells a branch's own changes from those that it inherited."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from seawall.contracts.git_history import Revision
from seawall.core.errors import InputError
from seawall.producers.inputs import Inputs, read_inputs
from seawall.producers.produced import ProducedSchema

_ANY_SUFFIX = ("",)


class Earlier(NamedTuple):
    schemas: Sequence[ProducedSchema] = ()
    is_whole: bool = False
    """False if an input has no past, as a database has none. Whatever it shows then counts as new."""


def read_earlier(inputs: Inputs, revision: Revision) -> Earlier:
    blank = replace(inputs, migrations=(), databases=(), avro=(), json_schema=(), protobuf=(), data=())
    schemas: list[ProducedSchema] = []
    is_whole = not inputs.databases
    with TemporaryDirectory(prefix="seawall-") as folder:

        def copies(*paths: Path) -> tuple[Path, ...]:
            return tuple(_copy(path, revision, Path(folder)) for path in paths)

        parts: list[Callable[[], Inputs]] = [
            *(
                partial(lambda own: replace(blank, migrations=copies(own)), path)
                for path in inputs.migrations
            ),
            lambda: replace(blank, avro=copies(*inputs.avro)),
            lambda: replace(blank, json_schema=copies(*inputs.json_schema)),
            lambda: replace(blank, protobuf=copies(*inputs.protobuf)),
            *(
                partial(lambda own: replace(blank, data=(str(*copies(Path(own))),)), path)
                for path in inputs.data
            ),
        ]
        for part in parts:
            try:
                schemas += read_inputs(part())
            except (InputError, OSError):
                is_whole = False
    return Earlier(schemas, is_whole)


def _copy(path: Path, revision: Revision, folder: Path) -> Path:
    def moved(original: Path) -> Path:
        return folder / revision.root.name / original.relative_to(revision.root)

    # Beside a file there may be those that it imports.
    real = path.resolve()
    is_dump = real.suffix.lower() == ".sql"
    siblings = revision.files([real.parent], (real.suffix.lower(),)) if real.is_file() and not is_dump else []
    for file in (*revision.files([real], _ANY_SUFFIX), *siblings):
        original = Path(file.name.removeprefix(f"{revision.label}:")).absolute()
        if ".." not in original.parts:
            moved(original).parent.mkdir(parents=True, exist_ok=True)
            moved(original).write_bytes(file.content)
    return moved(real)
