"""The inputs that need a library which the base install leaves out."""

from importlib.metadata import distribution

from seawall.core.dbt_requirement import install_advice
from seawall.core.errors import CouldNotCheck


def missing_extra(extra: str) -> CouldNotCheck:
    seawall = distribution("dbt-seawall")
    advice = install_advice(seawall.read_text("INSTALLER"), seawall.read_text("direct_url.json"), extra)
    return CouldNotCheck(f"Reading {extra.title()} needs the `{extra}` extra. {advice}")
