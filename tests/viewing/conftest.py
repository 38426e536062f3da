import threading

import pytest

from benchmarks.browser import LAPTOP, chromium, find_chromium
from hagglegym.api.viewing import open_table


@pytest.fixture(scope="module")
def browser():
    if not find_chromium():
        pytest.skip("the browser tests need Chromium on the PATH (Debian: apt-get install chromium)")
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    """A tab that fails its test if anything goes wrong in it."""
    tab, errors = browser.new_page(viewport=LAPTOP), []
    tab.on("console", lambda message: errors.append(message.text) if message.type == "error" else None)
    tab.on("pageerror", lambda error: errors.append(str(error)))
    yield tab
    tab.close()
    assert not errors


@pytest.fixture
def serve(tmp_path):
    """Start what `play` starts: `server = serve("dilemma", against="grudger")`."""
    servers = []

    def start(game, against=None, seat=None, seed=None, resume=False, **settings):
        server = open_table(game, against, None, settings, seat, seed, tmp_path / "game.json", resume, 0)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()
