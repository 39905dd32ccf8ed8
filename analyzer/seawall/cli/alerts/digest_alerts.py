"""The digest's list of alerts that reached nobody."""

from collections.abc import Iterator

from seawall.alerts.undelivered import AlertHealth
from seawall.analysis.digest import Digest
from seawall.cli.document import Block, Heading, Line
from seawall.wording.phrases import age, counted, grouped, listed

_CAUSES_SHOWN = 3


def describe_undelivered(health: AlertHealth, digest: Digest) -> Iterator[Block]:
    if not health.has_ever_run and digest.paused:
        yield Line("No alerts were sent: `seawall notify` has never run.", 1)
    if not health.undelivered:
        return
    yield Heading(counted(len(health.undelivered), "undelivered alert"))
    now = digest.generated_at
    causes = list(grouped(health.undelivered, lambda alert: f"{alert.route} {alert.reason}").values())
    for alerts in causes[:_CAUSES_SHOWN]:
        first, sources = alerts[0], listed(list(dict.fromkeys(alert.source_id for alert in alerts)))
        route = f" to {first.route}" if first.route else ""
        yield Line(f"{sources}{route}, for {age(first.since, now)}: {first.reason}.", 1, tone="red")
    if len(causes) > _CAUSES_SHOWN:
        yield Line(f"and {sum(map(len, causes[_CAUSES_SHOWN:])):,} more", 1)
