"""Reads the manual: its fenced blocks, code spans, links and anchors."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.token import Token

from tests.support.checkout import ROOT


@dataclass(frozen=True)
class Command:
    line: str
    """Without its comment."""
    exit_code: int
    output: str


@dataclass(frozen=True)
class Block:
    place: str
    info: str
    text: str
    heading: str = ""

    @property
    def language(self) -> str:
        return self.info.partition(" ")[0]

    @property
    def file(self) -> str | None:
        """Named in a comment on the first line, or after the language where that has no comments."""
        named = re.match(r"(?:#|--) (\S+\.(?:ya?ml|sql))\n", self.text)
        return named[1] if named else self.info.partition(" ")[2] or None

    @property
    def commands(self) -> list[Command]:
        """Each line of a script, or each `$ ` line of a transcript with the output below it."""
        text = self.text.replace("\\\n", "")
        if text.startswith("$ "):
            parts = [part.partition("\n")[::2] for part in re.split(r"^\$ ", text, flags=re.MULTILINE)]
        elif self.language in ("sh", "bash"):
            parts = [(line, "") for line in text.splitlines()]
        else:
            return []
        commands = []
        for written, output in parts:
            line, _, comment = f" {written}".partition(" # ")
            exits = re.search(r"\bexits (\d)", comment)
            if line.strip():
                commands.append(Command(line.strip(), int(exits[1]) if exits else 0, output))
        return commands


@dataclass(frozen=True)
class Page:
    path: Path

    @cached_property
    def _tokens(self) -> list[Token]:
        return MarkdownIt().enable("table").parse(self.path.read_text(encoding="utf-8"))

    def _inline(self, kind: str) -> list[Token]:
        return [child for token in self._tokens for child in token.children or [] if child.type == kind]

    @property
    def blocks(self) -> list[Block]:
        blocks, heading = [], ""
        for at, token in enumerate(self._tokens):
            if token.type == "heading_open":
                heading = self._tokens[at + 1].content
            elif token.type in ("fence", "code_block"):
                place = f"{self.path.name}:{token.map[0] + 1}"
                blocks.append(Block(place, token.info.strip(), token.content, heading))
        return blocks

    @property
    def spans(self) -> list[str]:
        return [token.content for token in self._inline("code_inline")]

    @property
    def links(self) -> list[str]:
        html = [t.content for t in self._tokens if t.type == "html_block"]
        html += [t.content for t in self._inline("html_inline")]
        return [
            *(str(token.attrs["href"]) for token in self._inline("link_open")),
            *(str(token.attrs["src"]) for token in self._inline("image")),
            *re.findall(r'\b(?:href|src|srcset)="([^"]+)"', "".join(html)),
        ]

    @property
    def anchors(self) -> set[str]:
        """As GitHub makes them from headings."""
        titles = [self._tokens[i + 1].content for i, t in enumerate(self._tokens) if t.type == "heading_open"]
        return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


PAGES = {path.name: Page(path) for path in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))}
# These take weeks, so tests/test_rollout_story.py follows them with a clock of its own.
ROLLOUT = [block for block in PAGES["versions.md"].blocks if block.heading == "Roll out a breaking change"]
