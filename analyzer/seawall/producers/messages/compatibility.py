"""Changes between versions of message definitions, judged by each format's own rules."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from seawall.contracts.definitions import Compatibility
from seawall.contracts.git_history import Revision
from seawall.core.errors import UnreadableFile
from seawall.producers.messages.files import Files, PastFiles
from seawall.producers.messages.model import BACKWARD, FORWARD, Break, Message
from seawall.producers.messages.tables import MessageFormat, message_format
from seawall.producers.report import Finding

ModeOf = Callable[[str], Compatibility | None]
"""From a table's name to its contract's mode. None if it has no contract: it is then not judged."""

_DIRECTIONS = {"backward": (BACKWARD,), "forward": (FORWARD,), "full": (BACKWARD, FORWARD)}


def check_history(paths: Sequence[Path], kind: str, ref: str, mode_of: ModeOf) -> list[Finding]:
    """Compares the work tree with `ref`, and for a transitive mode with every version before that too."""
    form = message_format(kind)
    news = form.messages(Files(paths, form.suffixes))

    def transitive_mode_of(name: str) -> Compatibility | None:
        mode = mode_of(name)
        return mode if mode and mode.endswith("_transitive") else None

    is_transitive = any(transitive_mode_of(name) for new in news for name in (new.name, *new.former_names))
    findings: dict[tuple[str | None, Break], Finding] = {}
    unread = []
    is_latest = True
    for files in _versions(paths, form, Revision.find(ref, paths[0])):
        try:
            olds = form.load(files)
        except UnreadableFile as error:
            # Nobody can repair a past commit, so it must not block the change that fixes the file.
            message = f"this earlier version was not compared: {error.problem.message}"
            fix = "If data was written with it, compare the two by hand."
            unread.append(Finding(error.problem.place, "version-unreadable", "warning", message, fix))
            continue
        modes = mode_of if is_latest else transitive_mode_of
        for found, finding in compare_versions(form, olds, news, modes, f" with {files.revision.label}"):
            if is_latest or finding.code != "message-removed":
                findings.setdefault((finding.source_id, found), finding)
        if not is_transitive:
            break
        is_latest = False
    return [*findings.values(), *unread]


def _versions(paths: Sequence[Path], form: MessageFormat, revision: Revision) -> Iterator[PastFiles]:
    """Newest first. Lazy, since most modes need only the first."""
    yield (published := PastFiles(paths, form.suffixes, revision))
    # The newest of these commits made the version above.
    for earlier in revision.earlier_revisions([*paths, *sorted(published.outside)])[1:]:
        yield PastFiles(paths, form.suffixes, earlier)


def compare_versions(
    form: MessageFormat, olds: list[Message], news: list[Message], mode_of: ModeOf, version: str = ""
) -> Iterator[tuple[Break, Finding]]:
    """Each finding's `source_id` is the table's name. Its class is for the table's contract to give."""
    for old, new in _pairs(olds, news):
        name = new.name if new and mode_of(new.name) else old.name
        mode = mode_of(name)
        for found in _breaks(form, old, new, mode) if mode and mode != "none" else ():
            text = f"{found.column or 'the message'} breaks {mode} compatibility{version}: {found.cause}"
            column = found.column or None
            yield found, Finding(found.place, found.code, "error", text, found.fix, name, column_name=column)


def _breaks(form: MessageFormat, old: Message, new: Message | None, mode: Compatibility) -> Iterator[Break]:
    if new is None:
        fix = "Restore it, or retire its contract first."
        yield Break(old.place, "message-removed", "", "it is no longer defined", fix)
        return
    for direction in _DIRECTIONS[mode.removesuffix("_transitive")]:
        try:
            yield from form.breaks(old, new, direction)
        except RecursionError:
            cause = "its references run too deep to compare"
            yield Break(new.place, "message-undecided", "", cause, "Flatten it.")


def _pairs(olds: list[Message], news: list[Message]) -> list[tuple[Message, Message | None]]:
    """Each old message with its successor, by the strongest sign that there is."""
    if len(olds) == len(news) == 1:
        return [(olds[0], news[0])]
    signs: list[Callable[[Message, str], object]] = [
        lambda message, name: (message.namespace, name, message.path),
        lambda message, name: (message.namespace, name, message.path.parent.name, message.path.name),
        lambda message, name: (message.namespace, name, message.path.name),
        lambda message, name: (message.namespace, name),
        lambda _, name: name,
    ]
    successors: dict[int, int] = {}
    for by_alias in (False, True):
        for sign in signs:
            taken = set(successors.values())
            free = {
                sign(new, name): position
                for position, new in reversed(list(enumerate(news)))
                if position not in taken
                for name in (new.former_names if by_alias else (new.name,))
            }
            for position, old in enumerate(olds):
                if position not in successors and sign(old, old.name) in free:
                    successors[position] = free.pop(sign(old, old.name))
    return [(old, news[successors[at]] if at in successors else None) for at, old in enumerate(olds)]
