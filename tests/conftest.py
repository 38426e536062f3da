import os

import pytest
from hypothesis import HealthCheck, settings

from hagglegym.cli import main

os.environ.setdefault("OMP_NUM_THREADS", "1")  # test workers already fill the cores
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, suppress_health_check=HealthCheck)
settings.load_profile("seeded")


@pytest.fixture
def cli(capsys):
    """Run the command line in this process: `code, out, err = cli("list", "market")`."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return stop.value.code, *capsys.readouterr()

    return run
