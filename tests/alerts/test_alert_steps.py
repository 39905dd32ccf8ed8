import shlex

from seawall.alerts.text import next_steps
from seawall.core.events import Event
from seawall.terminal.options import ProjectFlags


def test_a_command_for_many_sources_is_split_and_never_cut():
    blank = Event(*[None] * len(Event._fields))._replace(
        change_type="table_drop",
        change_class="breaking",
        status="open",
        hint="schema a.b does not exist or this role cannot see it",
    )
    names = [f"shop.driver's table {number}" for number in range(120)]
    events = [blank._replace(event_id=f"{place:032}", source_id=name) for place, name in enumerate(names)]
    steps = next_steps(events, {}, ProjectFlags(target="prod"))
    acks = [command for command in steps.values() if command.startswith("seawall ack ")]
    assert all(len(command.encode()) <= 2000 for command in acks)
    assert [word for command in acks for word in shlex.split(command)[2:-2]] == names
