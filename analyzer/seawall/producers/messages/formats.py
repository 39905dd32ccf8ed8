"""The three formats behind one interface. Each is imported only when it is used."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import NamedTuple

from seawall.core.errors import InputError
from seawall.producers.extras import missing_extra
from seawall.producers.inputs import MessageKind
from seawall.producers.messages.files import Files
from seawall.producers.messages.model import Break, Direction, Message, Struct


class Format(NamedTuple):
    title: str
    suffixes: tuple[str, ...]
    load: Callable[[Files], list[Message]]
    shape: Callable[[Message], Struct]
    breaks: Callable[[Message, Message, Direction], list[Break]]
    """Takes the old message, then the new one."""

    def messages(self, files: Files) -> list[Message]:
        """Never empty: a wrong path must not pass for a clean check."""
        if found := self.load(files):
            return found
        raise InputError(
            f"{', '.join(map(files.shown, files.given))}: holds no {self.title} definition with fields. "
            f"Give a file, or a folder with {' or '.join(self.suffixes)} files."
        )


def format_of(kind: MessageKind) -> Format:
    if kind == "avro":
        _require("avro", "avro")
        from seawall.producers.messages.avro import loading, resolution, shapes

        return Format("Avro", (".avsc", ".avpr"), loading.load, shapes.shape, resolution.breaks)
    if kind == "protobuf":
        _require("grpc_tools", "protobuf")
        from seawall.producers.messages.protobuf import descriptors, types, wire

        return Format("Protobuf", (".proto",), descriptors.load, types.shape, wire.breaks)
    from seawall.producers.messages.json_schema import inclusion, properties, tables

    suffixes = (".json", ".jsonschema", ".yaml", ".yml")
    return Format("JSON Schema", suffixes, tables.load, properties.shape, inclusion.breaks)


def _require(module: str, extra: str) -> None:
    if find_spec(module) is None:
        raise missing_extra(extra)
