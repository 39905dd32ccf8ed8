"""seawall.yml, in which each feature has a key of its own."""

from collections.abc import Collection
from pathlib import Path

from seawall.core.errors import Place, Problem, did_you_mean
from seawall.core.files import read_file, shown_path
from seawall.yaml.reading import YamlMap, read_documents

CONFIG_FILE = "seawall.yml"


class SettingsReader:
    """Collects the problems of one feature's key, so that a user sees all of them at once."""

    def __init__(self, key: str) -> None:
        self.key = key
        self.problems: list[Problem] = []

    def section(self, path: Path, telltale_keys: Collection[str], subject: str) -> YamlMap:
        """What stands under the key. Without it, `telltale_keys` at the top show a forgotten heading."""
        name = shown_path(path)
        documents = read_documents(read_file(path, name).text, name, self.problems)
        file = documents[0] if documents else YamlMap()
        if len(documents) > 1 or not isinstance(file, YamlMap):
            self.refuse(Place(name), "this is not one mapping", f"Put the settings under `{self.key}:`.")
            return YamlMap()
        for key in file:
            if self.key not in file and (key in telltale_keys or did_you_mean(key, [self.key])):
                self.refuse(
                    file.places[key], f"`{key}` is not read here", f"{subject} go under `{self.key}:`."
                )
        return self.mapping(file, self.key)

    def mapping(self, parent: YamlMap, key: str) -> YamlMap:
        value = parent.get(key)
        if value is not None and not isinstance(value, YamlMap):
            self.refuse_as_no_mapping(parent.places[key], key)
        return value if isinstance(value, YamlMap) else YamlMap()

    def refuse_as_no_mapping(self, place: Place, key: str) -> None:
        self.refuse(place, f"`{key}` is not a mapping", "Write `key: value` lines under it.")

    def refuse(self, place: Place, message: str, fix: str) -> None:
        self.problems.append(Problem(place, f"{self.key}-config", message, fix))
