"""The `check` key of seawall.yml. Its paths are relative to the file."""

import os
import re
from pathlib import Path

from seawall.core.errors import Place, did_you_mean, raise_errors
from seawall.producers.databases.addresses import relative_to
from seawall.producers.inputs import Inputs
from seawall.yaml.reading import YamlMap
from seawall.yaml.settings import CONFIG_FILE, SettingsReader

_INPUT_KEYS = ("migrations", "database", "avro", "json_schema", "protobuf", "data")
_KEYS = (*_INPUT_KEYS, "dialect", "placeholders", "waivers", "contracts", "against")
_VARIABLE = re.compile(r"\$\{(\w+)\}|^\$(\w+)$")


def load_inputs(chosen: Path | None, overridden: set[str]) -> Inputs:
    """An overridden key is not read, so its environment variables need not be set."""
    path = chosen or Path(CONFIG_FILE)
    if chosen is None and not path.exists():
        return Inputs()
    reader = _Reader(path.parent)
    inputs = reader.read(reader.section(path, _INPUT_KEYS, "Inputs"), overridden)
    raise_errors(reader.problems)
    return inputs


class _Reader(SettingsReader):
    def __init__(self, folder: Path) -> None:
        super().__init__("check")
        self._folder = folder
        self._settings = YamlMap()

    def read(self, written: YamlMap, overridden: set[str]) -> Inputs:
        for key in written:
            name = {"proto": "protobuf"}.get(key, key.replace("-", "_"))
            if name not in _KEYS:
                fix = did_you_mean(key, _KEYS).strip() or f"The keys are {', '.join(_KEYS)}."
                self.refuse(written.places[key], f"`{key}` is no key of `check`", fix)
            elif name not in overridden:
                self._settings.take(written, key, name)
        contracts = self._text("contracts")
        return Inputs(
            migrations=self._paths("migrations"),
            dialect=self._text("dialect"),
            databases=tuple(relative_to(url, self._folder) for url in self._texts("database")),
            avro=self._paths("avro"),
            json_schema=self._paths("json_schema"),
            protobuf=self._paths("protobuf"),
            data=tuple(text if "://" in text else str(self._path(text)) for text in self._texts("data")),
            placeholders=self._pairs("placeholders", may_be_empty=True),
            waivers=self._pairs("waivers", may_be_empty=False),
            contracts=self._path(contracts) if contracts else None,
            against=self._text("against"),
        )

    def _path(self, text: str) -> Path:
        return Path(os.path.normpath(self._folder / text))

    def _paths(self, key: str) -> tuple[Path, ...]:
        return tuple(map(self._path, self._texts(key)))

    def _text(self, key: str) -> str | None:
        if isinstance(self._settings.get(key), list):
            self.refuse(self._settings.places[key], f"`{key}` is a list", "Give one value.")
        return next(iter(self._texts(key)), None)

    def _texts(self, key: str) -> list[str]:
        if self._settings.get(key) is None:
            return []
        value, place = self._settings.text(key), self._settings.places[key]
        values = value if isinstance(value, list) else [value]
        if not all(isinstance(item, str) and item.strip() for item in values):
            self.refuse(place, f"`{key}` is not text or a list of texts", "Put quotes around each value.")
            return []
        return [self._expanded(item, place) for item in values]

    def _expanded(self, text: str, place: Place) -> str:
        def value_of(variable: re.Match[str]) -> str:
            name = variable.group(1) or variable.group(2)
            if not os.environ.get(name):
                self.refuse(place, f"the environment variable {name} is not set", "Set it, or pass the flag.")
            return os.environ.get(name, "")

        return _VARIABLE.sub(value_of, text)

    def _pairs(self, key: str, *, may_be_empty: bool) -> dict[str, str]:
        written, pairs = self.mapping(self._settings, key), {}
        for name in written:
            value = "" if written[name] is None else written.text(name)
            if isinstance(value, str) and (value.strip() or may_be_empty):
                pairs[name] = self._expanded(value, written.places[name])
            else:
                self.refuse(
                    written.places[name], f"this entry of `{key}` has no text", "Write it after the colon."
                )
        return pairs
