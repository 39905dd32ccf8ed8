"""What the manual's sentences name must exist: pages, headings, commands and flags."""

import re
from urllib.parse import unquote

import pytest

from tests.docs.pages import PAGES, Page
from tests.docs.parsing import every_flag, parse_mention
from tests.support.checkout import ROOT

# Those of dbt, which the manual also names.
DBT_FLAGS = {"--args", "--defer", "--empty", "--full-refresh", "--select", "--vars", "--warn-error"}
DBT_FLAGS |= {"--event-time-start", "--event-time-end"}


def broken_links(page: Page) -> list[str]:
    def resolves(link: str) -> bool:
        file, _, anchor = unquote(link).partition("#")
        target = page.path.parent / file if file else page.path
        return target.exists() and (not anchor or anchor in Page(target).anchors)

    return [link for link in page.links if "://" not in link and not resolves(link)]


@pytest.mark.parametrize("page", PAGES)
def test_links_and_anchors_resolve(page):
    assert broken_links(PAGES[page]) == []


def test_the_readme_links_to_every_page():
    linked = {link.partition("#")[0] for link in PAGES["README.md"].links}

    assert [name for name in PAGES if name != "README.md" and f"docs/{name}" not in linked] == []


@pytest.mark.parametrize("page", PAGES)
def test_the_commands_in_sentences_exist(page):
    for span in PAGES[page].spans:
        parse_mention(span)


def test_the_flags_in_sentences_exist():
    benchmarks = "".join(file.read_text() for file in (ROOT / "benchmarks").glob("*.py"))
    known = every_flag() | DBT_FLAGS | set(re.findall(r'"(--[\w-]+)"', benchmarks))
    named = [
        (name, flag)
        for name, page in PAGES.items()
        for span in page.spans
        if span.startswith("--")
        for flag in re.findall(r"--\w[\w-]*", span)
    ]

    assert [(name, flag) for name, flag in named if flag not in known] == []


@pytest.mark.parametrize(
    "span",
    [
        "seawall digets",
        "seawall contract bump SOURCE --mayor",
        "seawall contract review|publsh SOURCE",
        "dbt run-operation seawall.acknowledge",
        "make everything",
    ],
)
def test_a_wrong_command_in_a_sentence_fails(span):
    with pytest.raises(AssertionError, match=r"there is no|no make target"):
        parse_mention(span)


def test_a_wrong_link_fails(tmp_path):
    (tmp_path / "page.md").write_text("# A `b`\n[1](#a-b) [2](#c) [3](page.md#a-b) ![4](gone.png)")

    assert broken_links(Page(tmp_path / "page.md")) == ["#c", "gone.png"]


def test_the_pages_that_the_product_names_exist():
    sources = [*(ROOT / "analyzer").rglob("*.py"), *(ROOT / "macros").rglob("*.sql")]
    named = {name for file in sources for name in re.findall(r"\bdocs/([\w-]+\.md)", file.read_text())}

    assert "check.md" in named
    assert named <= set(PAGES)
