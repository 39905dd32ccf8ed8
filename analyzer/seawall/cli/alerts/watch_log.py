"""What `seawall watch` prints: a line for each poll, and each problem once."""

import re

from seawall.cli import options
from seawall.cli.output import tell
from seawall.core.errors import SeawallError
from seawall.polling.watcher import Poll, summary_of
from seawall.wording.phrases import counted, duration


class WatchLog:
    def __init__(self, *, is_repeating: bool, debug_command: str = "dbt debug") -> None:
        self._debug_command = debug_command
        self._is_repeating = is_repeating
        self._failed_polls = 0
        self._last_said: dict[str, set[str]] = {}

    def line(self, text: str) -> None:
        tell(f"{options.now():%Y-%m-%dT%H:%M:%S}Z {text}")

    def contracts(self, problem: str) -> None:
        self._if_new("contracts", [f"WARNING: contracts/ is not in force: {problem}"] if problem else [])

    def poll(self, poll: Poll) -> None:
        if poll.parse_error:
            self._if_new(
                "parse", [f"WARNING: {poll.parse_error} Going on with the project as it last parsed."]
            )
        elif poll.was_parsed and "parse" in self._last_said:
            del self._last_said["parse"]
            self.line("the project parses again")
        if poll.check_error:
            self._failure(poll.check_error)
        else:
            self._success(poll)
        # An outage stops delivery too, and has had its message.
        if not (poll.check_error and isinstance(poll.delivery, SeawallError)):
            self.delivery(poll)

    def delivery(self, poll: Poll) -> None:
        # One spelling in the whole log, for whoever searches it.
        output = re.sub(r"(?m)^(Error|Warning):", lambda label: label[0].upper(), poll.delivery_output)
        lines = [line for line in output.splitlines() if line.strip()]
        if isinstance(poll.delivery, SeawallError):
            lines.append(f"ERROR: no alerts were sent. {poll.delivery}")
        if poll.delivery:
            self._if_new("delivery", lines)
            return
        self._last_said.pop("delivery", None)
        for line in lines:
            self.line(line)

    def _failure(self, error: SeawallError) -> None:
        if not self._failed_polls:
            advice = "Trying again until it works." if self._is_repeating else f"Try `{self._debug_command}`."
            self.line(f"ERROR: could not check: {error} {advice}")
        self._failed_polls += 1

    def _success(self, poll: Poll) -> None:
        summary = summary_of(poll.said) or "nothing is due"
        headline, *changes = summary.split("\n")
        recovery = (
            f"recovered after {counted(self._failed_polls, 'failed poll')}; " if self._failed_polls else ""
        )
        next_poll = f"; next poll in {duration(poll.wait_seconds / 60)}" if self._is_repeating else ""
        self.line("\n".join([recovery + headline + next_poll, *changes]))
        self._failed_polls = 0
        if poll.said:
            self._if_new("check", [message for message in poll.said if message != summary])

    def _if_new(self, topic: str, messages: list[str]) -> None:
        for message in messages:
            if message not in self._last_said.get(topic, ()):
                self.line(message)
        self._last_said[topic] = set(messages)
