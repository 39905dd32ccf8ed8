"""A change to a source, and the state of the source's pipeline."""

from datetime import datetime
from typing import NamedTuple

SHORT_ID_LENGTH = 8


class Event(NamedTuple):
    """A row of `drift_events`, with its source's owner. `models/marts/_marts.yml` describes each column."""

    event_id: str
    source_id: str
    slo_tier: int
    change_type: str
    change_class: str
    column_name: str | None
    old_column_name: str | None
    old_type: str | None
    new_type: str | None
    old_is_nullable: bool | None
    new_is_nullable: bool | None
    rename_confidence: str | None
    summary: str
    hint: str | None
    action: str
    policy_rule: str | None
    contract_version: str | None
    is_contract_violation: bool
    status: str
    is_pausing: bool
    pipeline_status: str | None
    last_unchanged_at: datetime | None
    detected_at: datetime
    acknowledged_at: datetime | None
    acknowledged_by: str | None
    acknowledged_note: str | None
    resolved_at: datetime | None
    resolved_by: str | None
    resolved_note: str | None
    resolution: str | None
    ttr_minutes: float | None
    tta_minutes: float | None
    max_ttd_minutes: float | None
    slo_due_at: datetime
    is_slo_breached: bool
    supersedes_event_id: str | None
    owner: str | None
    pipeline_owner: str | None
    contact: str | None
    runbook: str | None

    @property
    def short_id(self) -> str:
        return self.event_id[:SHORT_ID_LENGTH]

    @property
    def is_resolved(self) -> bool:
        return self.status == "resolved"

    @property
    def is_unacknowledged(self) -> bool:
        return self.status == "open"

    @property
    def is_accepted_by_ack(self) -> bool:
        """A change that neither breaks nor pauses needs no second decision."""
        return self.change_class != "breaking" and not self.is_pausing


class SourceStatus(NamedTuple):
    """A row of `pipeline_status`."""

    source_id: str
    slo_tier: int
    owner: str | None
    pipeline_owner: str | None
    contact: str | None
    pipeline_status: str
    open_events: int
    pausing_events: int
    paused_since: datetime | None
    paused_model_count: int
    paused_models: list[str]
    serving_views: list[str]
    check_status: str
    check_detail: str | None
    last_checked_at: datetime | None
    poll_minutes: float
    overdue_at: datetime | None
    is_overdue: bool

    @property
    def is_paused(self) -> bool:
        return self.pipeline_status == "paused"
