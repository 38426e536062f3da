import pytest

import hagglegym

IDS = {game["name"]: game["id"] for game in hagglegym.list_games()}


@pytest.fixture(params=IDS)
def game(request):
    return request.param


@pytest.fixture
def env_id(game):
    return IDS[game]
