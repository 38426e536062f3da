import sys

import pytest

from tests.helpers import ROOT

EXAMPLE = ROOT / "examples" / "kuhn_plugin"


@pytest.fixture
def kuhn(own_registry, monkeypatch):
    """The example package, imported afresh and so registered."""
    monkeypatch.syspath_prepend(EXAMPLE)
    import hagglegym_kuhn.game

    yield hagglegym_kuhn.game
    for name in [name for name in sys.modules if name.startswith("hagglegym_kuhn")]:
        del sys.modules[name]
