"""The sizes of the experiments, and how long they will take."""

import dataclasses

from jaxrts.errors import InputError
from jaxrts.train import workers
from jaxrts.train.config import PRESETS, OptimizerConfig, TrainConfig
from jaxrts.train.fitting import FitConfig

LINES = ("mcts", "htn", "greedy")  # how self-play is played: search alone, both, the HTN alone
SIGHTS = (3, 5, 7)
SELECTIONS = ("winners", "advantage")
BOTS = ("bot:simple", "bot:medium", "bot:strong")


@dataclasses.dataclass(frozen=True)
class Protocol:
    control: int = 5400
    """Demonstration games of the control."""
    initial: int = 500
    """And of the initial network."""
    generations: int = 6
    games: int = 200
    """Of self-play, in each generation."""
    match_games: int = 1000
    """In each cell of a table, for each seed."""
    fit: FitConfig = FitConfig()
    train: TrainConfig = dataclasses.replace(
        PRESETS["paper"], optimizer=OptimizerConfig(learning_rate=5e-3, value_weight=0.0)
    )
    """Its scenario, domain, demonstrators, planner, network and optimizer apply."""

    def check(self) -> None:
        self.train.check()
        sizes = dataclasses.asdict(self.fit) | vars(self)
        for name, size in sizes.items():
            if isinstance(size, int) and not 1 <= size <= 10**6:
                raise InputError(f"{name} must be from 1 to 1,000,000, not {size}")
        if min(self.initial, self.games) < 2 or self.sizes[-1] > self.control:
            raise InputError("every network needs from 2 games to as many as the control has")

    @property
    def sizes(self) -> list[int]:
        """The numbers of demonstration games that a network is trained on."""
        equal = (self.games * number for number in range(1, self.generations + 1))
        return sorted({*equal, self.initial, self.control})


PROTOCOLS = {
    "paper": Protocol(),
    "tiny": Protocol(
        control=12,
        initial=4,
        generations=2,
        games=4,
        match_games=4,
        fit=FitConfig(updates=20, batch=64, rounds=2),
        train=dataclasses.replace(
            PRESETS["tiny"],
            scenario="full_sight",
            network=dataclasses.replace(PRESETS["tiny"].network, language="rnn"),
        ),
    ),
}

# Seconds of one AMD EPYC core, for the paper preset's networks.
_SEARCHED_TICK, _GAME, _SAMPLE, _MATCH_GAME, _COMPILING = 1.3e-7, 6e-3, 1.3e-5, 3e-3, 200
_PLANS = 11  # of one player in a game


def projection(protocol: Protocol) -> dict[str, float]:
    """The seconds that each stage of one seed should take on this machine's CPU cores."""
    planner, fit, cores = protocol.train.planner, protocol.fit, workers.cores()
    searched = _PLANS * planner.width * planner.simulations * planner.horizon * _SEARCHED_TICK
    fitting = 0.7 * fit.rounds * fit.updates * fit.batch * _SAMPLE  # which uses one core
    cell = protocol.match_games * _MATCH_GAME / cores
    generation = protocol.games * 2 * _GAME / cores + fitting + 3 * cell
    searching = protocol.generations * (generation + protocol.games * 2 * searched / cores)
    return {
        "compiling, unless cached": _COMPILING,
        "demonstrations": protocol.control * _GAME / cores
        + len(protocol.sizes) * (fitting + 3 * cell),
        "experiment 1": fitting + 2 * cell + protocol.match_games * searched / cores,
        "experiment 2": searching,
        "experiment 3": searching,
        "greedy line": protocol.generations * generation,
        "experiment 4": 4 * len(SIGHTS) * cell,
        "sample selection": (1 + len(SELECTIONS)) * (fitting + cell),
    }
