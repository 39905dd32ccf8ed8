"""One target of a dbt profile."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from seawall.core.errors import CouldNotCheck, InputError, did_you_mean

_SECRET_KEY = re.compile(r"pass|secret|token|private_key$|key_id|access_key|connection_string", re.IGNORECASE)
_SECRET_IN_ADDRESS = re.compile(r"((?:password|token)=|://[^\s/:@]+:)[^\s&@'\"]+", re.IGNORECASE)


class NoRecord(CouldNotCheck):
    """Raised with two sentences: that no check has run, and what to do about it."""

    @property
    def fact(self) -> str:
        return str(self.args[0])

    def __str__(self) -> str:
        return " ".join(self.args)


@dataclass(frozen=True)
class Target:
    project_name: str
    project_dir: Path
    name: str
    place: str
    """The file and the key path, for messages."""
    settings: dict[str, Any] = field(repr=False)
    dbt_flags: tuple[str, ...] = ()
    """The flags that chose it, which dbt needs too."""
    recording_targets: tuple[str, ...] | None = None
    """The project's `seawall_targets`, if it is set and can be read without dbt."""
    profile_targets: tuple[str, ...] = ()

    @property
    def adapter(self) -> str:
        return str(self.require("type")).lower()

    def dbt_command(self, *arguments: str) -> str:
        """Reaches this target when pasted into a shell."""
        return shlex.join(["dbt", *arguments, *self.dbt_flags])

    def no_record(self, fact: str, targets_with_one: Sequence[str] = ()) -> NoRecord:
        recording = self.recording_targets
        if recording is None or self.name in recording:
            other = (
                f", or pass --target {targets_with_one[0]}, which has a record" if targets_with_one else ""
            )
            return NoRecord(fact, f"Run `{self.dbt_command('build')}`{other}.")
        return NoRecord(fact, self.why_it_does_not_record(targets_with_one))

    def why_it_does_not_record(self, targets_with_one: Sequence[str] = ()) -> str:
        others = [*targets_with_one, *(self.recording_targets or ())]
        if usable := [name for name in others if name in self.profile_targets]:
            fix = f"Pass --target {usable[0]}."
        elif others:
            fix = f"Add the target '{others[0]}' to your profile. To read, a read-only login will do."
        else:
            fix = "Add it there, or pass --target with one that is."
        return f"Target '{self.name}' is not in the dbt var seawall_targets. {fix}"

    def cannot_connect(self, title: str, error: BaseException) -> CouldNotCheck:
        return CouldNotCheck(
            f"Cannot connect to {title} with {self.place}: {self.describe_failure(error)}. "
            f"Check the target with `{self.dbt_command('debug')}`."
        )

    def require(self, key: str, *aliases: str) -> Any:
        for name in (key, *aliases):
            if self.settings.get(name) is not None:
                return self.settings[name]
        nearest = did_you_mean(key, map(str, self.settings)).replace("Did you mean", "Is it misspelt as")
        raise InputError(f"{self.place} has no `{key}`.{nearest} Add it, and check it with `dbt debug`.")

    def describe_failure(self, error: BaseException) -> str:
        """A driver's message on one line, without the statement or any secret that it echoes."""
        text = str(error)
        from_environment = (value for name, value in os.environ.items() if name.startswith("DBT_ENV_SECRET"))
        for secret in sorted({*_secrets(self.settings), *from_environment} - {""}, key=len, reverse=True):
            text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "*****", text)
        text = re.split(r"\n\s*(?:LINE \d+:|Did you mean|Candidate |Is the server running)", text)[0]
        return " ".join(_SECRET_IN_ADDRESS.sub(r"\1*****", text).split()).rstrip(".") or type(error).__name__


def _secrets(value: Any, key: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for inner_key, item in value.items():
            yield from _secrets(item, str(inner_key))
    elif isinstance(value, list):
        for item in value:
            yield from _secrets(item, key)
    elif value is not None and _SECRET_KEY.search(key):
        yield str(value)
