"""The report's page in a real browser."""

from contextlib import contextmanager


@contextmanager
def opened(browser, report, **screen):
    """The page, which must show no error or dialog, and ask for nothing but itself."""
    page, problems, requests = browser.new_page(**screen), [], []
    page.set_default_timeout(60_000)
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error))
    page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report.path.as_uri())
    page.wait_for_selector("#series .chart svg")
    yield page
    page.close()
    assert problems == [] and requests == [report.path.as_uri()]
