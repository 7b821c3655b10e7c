from pathlib import Path

import pytest

from jaxrts import load_agent, load_planner
from jaxrts.train.live import LiveGame
from jaxrts.train.players import planning_agent
from jaxrts.train.recorder import record


@pytest.fixture(scope="session")
def domain_file():
    return Path(__file__).with_name("domain.toml")


@pytest.fixture(scope="session")
def planner(game, domain_file):
    """The one planner that these tests compile."""
    options = "tasks=3,simulations=2,decompositions=2,guesses=1,horizon=500"
    return load_planner(f"htn,{options}", game, domain=domain_file)


@pytest.fixture(scope="session")
def recording(game, planner):
    names = "<i id=injected>htn", "bot:medium"
    return record(game, planning_agent(planner), load_agent(names[1], game), 2, 1, names=names)


@pytest.fixture
def start(game, planner, tmp_path):
    """Starts the recorded game again, live."""

    def start(opponent="bot:medium", game=game):
        agent = load_agent(opponent, game) if isinstance(opponent, str) else opponent
        return LiveGame(game, planner, agent, 2, 1, out=tmp_path / "lessons.npz")

    return start
