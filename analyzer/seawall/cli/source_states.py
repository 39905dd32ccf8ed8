"""What the digest and `seawall status` both say of the sources."""

from collections.abc import Iterator, Sequence

from seawall.cli.document import Block, Command, Heading, Line
from seawall.cli.options import ProjectFlags
from seawall.core.events import SourceStatus
from seawall.wording.checks import closing_command
from seawall.wording.phrases import counted, listed, ownership

_SOURCES_SHOWN = 5


def describe_warnings(warnings: Sequence[str]) -> Iterator[Block]:
    return (Line(warning, label="Warning:", tone="yellow") for warning in warnings)


def describe_held(sources: Sequence[SourceStatus]) -> Iterator[Block]:
    held = [source for source in sources if source.holds_unshielded]
    if not held:
        return
    yield Heading("Held after a remap")
    for source in held[:_SOURCES_SHOWN]:
        count = source.paused_model_count
        models = f"{counted(count, 'model')}: {listed(source.paused_models, 5, count)}"
        yield Line(f"{source.source_id} ({ownership(source)}) holds {models}", 1, "HELD", "red")
    if len(held) > _SOURCES_SHOWN:
        yield Line(f"and {counted(len(held) - _SOURCES_SHOWN, 'more source')}", 1)
    yield Line("They build again once they read it with seawall.source() in place of source().", 1)


def describe_undeclared(sources: Sequence[SourceStatus], flags: ProjectFlags) -> Iterator[Block]:
    undeclared = [source for source in sources if not source.is_declared]
    if not undeclared:
        return
    yield Heading(f"{counted(len(undeclared), 'source')} no longer declared")
    names = listed([source.source_id for source in undeclared], _SOURCES_SHOWN)
    yield Line(f"{names}. Each keeps its baseline, events and pause until it is closed.", 1)
    yield Command("If gone for good", closing_command(undeclared, flags.words))
