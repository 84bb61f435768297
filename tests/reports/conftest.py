import pytest

from mice_allennlp.reports.reporting import report
from mice_allennlp.store.stored_run import StoredRun
from tests.reports.records import write_run


@pytest.fixture
def open_report(browser, tmp_path):
    """Opens the report of these records, or of the folder that the test has filled."""
    problems, pages = [], []

    def opened(records=None, folder=tmp_path, **options):
        report(StoredRun(write_run(folder, records) if records else folder))
        pages.append(page := browser.new_page(offline=True, **options))
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda r: "report.html" in r.url or problems.append(r.url))
        page.goto((folder / "report.html").as_uri())
        return page

    yield opened
    for page in pages:
        page.close()
    assert problems == []
