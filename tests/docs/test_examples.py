"""Every fenced block of the manual is followed by a reader, or is listed here with the reason why not."""

import shutil
from collections.abc import Callable
from pathlib import Path

import pytest

from tests.docs.files import DBT_FILES, save
from tests.docs.pages import PAGES, ROLLOUT, Block
from tests.docs.parsing import parse
from tests.docs.reader import Reader, run_sql
from tests.support.checkout import ROOT

# Other tests take these pages' blocks and run them.
RUN_ELSEWHERE = {
    "api.md": "tests/web/server",
    "python-api.md": "tests/test_python_api.py",
}
# Its examples name sources that the demo lacks. tests/cli/test_help.py parses them.
GENERATED = "commands.md"
PRODUCER_PAGES = ("check.md", "producer-inputs.md")


def is_example(block: Block) -> bool:
    is_diagram = block.language == "text" and ("─►" in block.text or "the ways in" in block.text)
    return not is_diagram and block not in ROLLOUT


EXAMPLES = {
    name: blocks
    for name, page in PAGES.items()
    if name not in (*RUN_ELSEWHERE, GENERATED) and (blocks := list(filter(is_example, page.blocks)))
}


@pytest.fixture(scope="module")
def new_reader(played_demo, tmp_path_factory) -> Callable[[], Reader]:
    """Each has a demo of its own. dbt parses it in full only once, which saves seconds a page."""
    first = Reader(tmp_path_factory.mktemp("reader"), played_demo)
    first.execute("dbt parse").succeeded()

    def create() -> Reader:
        reader = Reader(tmp_path_factory.mktemp("reader"), played_demo)
        parsed = Path("target/partial_parse.msgpack")
        shutil.copy(first.demo / parsed, reader.demo / parsed)
        return reader

    return create


@pytest.mark.parametrize("page", EXAMPLES)
def test_the_page_works_as_written(page, new_reader):
    reader = new_reader()
    if page in PRODUCER_PAGES:
        reader.go_to_producer()
    elif page == "tutorial.md":
        reader.go_to_empty_folder()

    for block in EXAMPLES[page]:
        reader.follow(block)

    assert not reader.unread, "no command of the page reads these files"


@pytest.mark.parametrize("page", RUN_ELSEWHERE)
def test_a_page_that_is_run_elsewhere_is_read_there(page):
    place = ROOT / RUN_ELSEWHERE[page]

    assert any(page in file.read_text() for file in (place.glob("*.py") if place.is_dir() else [place]))
    for command in (command for block in PAGES[page].blocks for command in block.commands):
        parse(command.line)


def test_the_standup_query_puts_the_paused_source_first(new_reader):
    (query,) = [block.text for block in PAGES["digest.md"].blocks if block.language == "sql"]

    (source_id, tier, _, status, pipeline_status, *_), *others = run_sql(new_reader().demo, query)

    assert (source_id, tier, status, pipeline_status) == ("billing.invoices", 1, "open", "paused")
    assert others


def test_the_dbt_files_of_all_pages_build_together(new_reader):
    reader = new_reader()
    in_demo = [block for page, blocks in EXAMPLES.items() if page != "tutorial.md" for block in blocks]
    blocks = [block for block in in_demo if (block.file or "").startswith(DBT_FILES)]
    models = [file.stem for file in (save(block, reader.demo) for block in blocks) if file.suffix == ".sql"]

    output = reader.execute(f"dbt run --warn-error --select {' '.join(models)}").succeeded().stdout

    assert [model for model in models if f"OK created sql view model analytics.{model} " not in output] == []
    assert "warning" not in output.lower()


@pytest.mark.parametrize(
    ("info", "text", "complaint"),
    [
        ("sh", "seawall digest --weeks 2", "exited 2"),
        ("sh", "seawall violations", "exited 1"),
        ("sh", "seawall digest  # exits 1", "exited 0"),
        ("sh", "seawall watch --forever", "--forever"),
        ("sh", "dbt build; seawall notify --format pdf", "pdf"),
        ("sh", "make everything", "no make target"),
        ("console", "$ seawall contract log payments.charges\n...: 3.0 is published.\n...", "2.0 is"),
        ("text", "All is well.", "nothing printed this"),
        ("yaml", "# contracts/more.yml\n{source: sheets.sales_targets, slo_teir: 1}", "slo_teir"),
        ("yaml", "# seawall.yml\nalerts: {chanels: {}}", "chanels"),
        ("yaml", "source: shop.orders", "nothing checks this block"),
        ("sql", "alter table shop.orders drop column total", "total"),
        ("python", "print('hello')", "nothing checks this block"),
    ],
)
def test_a_wrong_example_fails(info, text, complaint, careless_reader):
    with pytest.raises(AssertionError, match=f"(?s)^page.md:7: .*{complaint}"):
        careless_reader.follow(Block("page.md:7", info, text))


@pytest.fixture(scope="module")
def careless_reader(new_reader) -> Reader:
    return new_reader()
