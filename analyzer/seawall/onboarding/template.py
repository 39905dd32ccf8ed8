"""A draft contract to fill in, with a comment above each part."""

import re
from collections.abc import Mapping
from typing import Any

from seawall.contracts.spellings.writing import to_yaml
from seawall.core.definitions import Definition, Field, Gate, Spelling
from seawall.onboarding.drafting import FIRST_VERSION

_HEADER = """\
# A draft enforces nothing. Fill it in, run `seawall contract lint`, publish it and run `seawall sync`.
# To start from the live table instead, use `seawall contract infer`.
"""
_COLUMNS = "One item per column. A logical type (string, number, timestamp) matches its whole family."
_VERSION = "Raise the major number for a breaking change, and the minor one for a new column."
_COMMENTS = {
    "version|contract_version": _VERSION,
    "status": "draft, then review, then published (in ODCS: draft, proposed, active).",
    "fields|properties": _COLUMNS,
    "primary_key": "The columns that identify a row.",
    "guarantees|slaProperties": "What consumers can rely on.",
    "quality_gates|quality": "Checks on the data. A gate in observe mode records, and never blocks.",
}


def contract_template(source_id: str, spelling: Spelling, registry: Mapping[str, Any] | None = None) -> str:
    draft = Definition(
        source=source_id,
        contract_version=FIRST_VERSION,
        status="draft",
        registry=registry or {},
        description="What one row stands for.",
        primary_key=("id",),
        fields=(
            Field(name="id", type="string", nullable=False, description="Identifies the row."),
            Field(name="state", type="string", accepted_values=("open", "closed"), description="An example."),
            Field(name="loaded_at", type="timestamp", description="When the row arrived."),
        ),
        load_time_column="loaded_at",
        guarantees={"freshness": "24 hours"},
        quality_gates=(Gate(name="state_null_rate", check="null_rate", columns=("state",), threshold=0.01),),
    )
    text = to_yaml([draft], spelling)
    for keys, comment in _COMMENTS.items():
        text = re.sub(rf"(?m)^( *)(?=(?:{keys}):)", rf"\1# {comment}\n\1", text, count=1)
    return _HEADER + text
