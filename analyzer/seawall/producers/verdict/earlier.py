"""What the same inputs gave at the ref. It tells a branch's own changes from those that it inherited."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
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
    schemas: list[ProducedSchema] = []
    is_whole = not inputs.databases
    with TemporaryDirectory(prefix="seawall-") as folder:
        for part in _parts(inputs):
            try:
                schemas += read_inputs(_copied(part, revision, Path(folder)))
            except (InputError, OSError):
                is_whole = False
    return Earlier(schemas, is_whole)


def _parts(inputs: Inputs) -> Iterator[Inputs]:
    """Each input on its own, so that one which the ref lacks hides no other."""
    blank = replace(inputs, migrations=(), databases=(), avro=(), json_schema=(), protobuf=(), data=())
    for path in inputs.migrations:
        yield replace(blank, migrations=(path,))
    yield replace(blank, avro=inputs.avro)
    yield replace(blank, json_schema=inputs.json_schema)
    yield replace(blank, protobuf=inputs.protobuf)
    for location in inputs.data:
        yield replace(blank, data=(location,))


def _copied(inputs: Inputs, revision: Revision, folder: Path) -> Inputs:
    def copies(paths: Iterable[Path]) -> tuple[Path, ...]:
        return tuple(_copy(path, revision, folder) for path in paths)

    return replace(
        inputs,
        migrations=copies(inputs.migrations),
        avro=copies(inputs.avro),
        json_schema=copies(inputs.json_schema),
        protobuf=copies(inputs.protobuf),
        data=tuple(map(str, copies(map(Path, inputs.data)))),
    )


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
