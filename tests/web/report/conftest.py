import pytest

from tests.support.browser import WIDE, chromium

_FOLLOW = """(hash) => new Promise((shown) => {
    if (location.hash === hash) return shown();
    addEventListener("hashchange", () => shown(), {once: true});
    location.hash = hash;
})"""


class Visit:
    """One tab on one report."""

    def __init__(self, page, address):
        self.page, self.address = page, address

    def load(self, route):
        self.page.goto("about:blank")
        self.page.goto(f"{self.address}#/{route}")
        if route:
            self.page.wait_for_selector("#view h1")
        return self

    def go(self, route):
        """As a link does, without loading the page again."""
        self.page.evaluate(_FOLLOW, f"#/{route}")
        return self

    def text(self, selector):
        return " ".join(self.page.locator(selector).inner_text().split())

    def card(self, title):
        return self.text(f"#view section[aria-label='{title}']")

    def rows(self, selector="#view"):
        """Also those of a table that is folded away."""
        cells = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent.trim()))"
        return self.page.locator(f"{selector} tbody tr").evaluate_all(cells)

    def sources(self):
        return self.page.locator("#view tbody .name").all_text_contents()

    def commands(self):
        return self.page.locator(".command code").all_text_contents()

    def overflow(self):
        return self.page.evaluate("document.documentElement.scrollWidth - innerWidth")


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def visit(browser):
    """Fails the test if a page logs anything, throws, opens a dialog or asks for anything but itself."""
    pages, addresses, requests, complaints = [], set(), set(), []

    def open_report(file, route="", viewport=WIDE, **settings):
        page = browser.new_page(viewport=viewport, **settings)
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.on("dialog", lambda dialog: (complaints.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: requests.add(request.url.partition("#")[0]))
        pages.append(page)
        addresses.add(file.as_uri())
        return Visit(page, file.as_uri()).load(route)

    yield open_report
    for page in pages:
        page.close()
    assert complaints == []
    assert requests == addresses
