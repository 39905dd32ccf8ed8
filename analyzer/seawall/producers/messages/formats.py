"""The three formats behind one interface. Each is imported only when it is used."""

from collections.abc import Callable
from importlib.metadata import distribution
from importlib.util import find_spec
from typing import NamedTuple

from seawall.core.dbt_requirement import install_advice
from seawall.core.errors import CouldNotCheck, InputError, did_you_mean
from seawall.producers.messages.files import Files
from seawall.producers.messages.model import Break, Direction, Message, Struct

KINDS = ("avro", "json-schema", "protobuf")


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


def format_of(kind: str) -> Format:
    if kind == "avro":
        _require("avro", "avro")
        from seawall.producers.messages.avro import loading, resolution, shapes

        return Format("Avro", (".avsc", ".avpr"), loading.load, shapes.shape, resolution.breaks)
    if kind == "protobuf":
        _require("grpc_tools", "protobuf")
        from seawall.producers.messages.protobuf import descriptors, types, wire

        return Format("Protobuf", (".proto",), descriptors.load, types.shape, wire.breaks)
    if kind == "json-schema":
        from seawall.producers.messages.json_schema import inclusion, properties, tables

        suffixes = (".json", ".jsonschema", ".yaml", ".yml")
        return Format("JSON Schema", suffixes, tables.load, properties.shape, inclusion.breaks)
    raise InputError(f"'{kind}' is no message format. Use {', '.join(KINDS)}.{did_you_mean(kind, KINDS)}")


def _require(module: str, extra: str) -> None:
    if find_spec(module) is None:
        seawall = distribution("dbt-seawall")
        advice = install_advice(seawall.read_text("INSTALLER"), seawall.read_text("direct_url.json"), extra)
        raise CouldNotCheck(f"Reading {extra.title()} needs the `{extra}` extra. {advice}")
