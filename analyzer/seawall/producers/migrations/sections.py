"""Leaves out the down-migration of a file that holds both directions."""

import re

# goose, sql-migrate, dbmate, node-pg-migrate, Play, MyBatis and tern.
_MARKER = re.compile(
    r"^[ \t]*(?:--[ \t]*(?:\+goose[ \t]+|\+migrate[ \t]+|migrate:)(up|down)\b"
    r"|--[ \t]*(up|down) migration[ \t]*$"
    r"|(?:--|# ---)[ \t]*!(up|down)s\b"
    r"|--[ \t]*//[ \t]*@(undo)\b"
    r"|---- create above / (drop) below ----).*",
    re.IGNORECASE | re.MULTILINE,
)
_PULLED_BY_DRIZZLE = re.compile(
    r"(-- Current sql file was generated after introspecting.*?)/\*(.*)\*/", re.DOTALL
)


def up_sections(text: str) -> str:
    """Every line keeps its number."""
    # drizzle comments out the tables that it found in place, since they need no creating.
    if pulled := _PULLED_BY_DRIZZLE.match(text):
        return pulled.group(1) + pulled.group(2) + text[pulled.end() :]
    kept, position, is_up = [], 0, True
    for marker in _MARKER.finditer(text):
        section = text[position : marker.start()]
        # A section's last statement may lack its semicolon.
        kept.append(section + ";" if is_up else "\n" * section.count("\n"))
        is_up = marker.group(marker.lastindex or 0).lower() == "up"
        position = marker.end()
    return "".join(kept) + (text[position:] if is_up else "")
