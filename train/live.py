"""A game in which the user is the coach. It keeps only what the user's side can see."""

from pathlib import Path

import numpy as np

from jaxrts.errors import InputError
from jaxrts.game import Game, Observation
from jaxrts.train.agents import Agent
from jaxrts.train.explain import Offer
from jaxrts.train.lessons import Lessons
from jaxrts.train.players import Planner, planning_agent
from jaxrts.train.recorder import assemble, sight_of
from jaxrts.train.sitting import Sitting
from jaxrts.view.recording import Frame, Moment, Recording
from jaxrts.view.sights import renumber

USER, OPPONENT = 0, 1


class LiveGame:
    """It waits at each planning moment. Left to the planner, it is game `index` of the match.

    `out` is the dataset that `save` adds to.
    """

    def __init__(
        self,
        game: Game,
        planner: Planner,
        opponent: Agent,
        seed: int = 0,
        index: int = 0,
        *,
        names: tuple[str, str] = ("you", "opponent"),
        out: str | Path = "demonstrations.npz",
    ) -> None:
        self._lessons, self._names = Lessons(planner, Path(out)), names
        self._sitting = Sitting(game, (planning_agent(planner), opponent), seed, index)
        self._frames: list[Frame] = []
        self._moments: list[Moment] = []
        self._numbers: np.ndarray | None = None  # that the enemies go by, in place of their slots
        self._arrive()
        self._sitting.compile()

    def recording(self) -> Recording:
        """The game so far. Unless it is over, its last moment is the one that waits."""
        waiting = [] if self._sitting.done else [self._offer.moment(None)]
        return assemble(self._sitting, self._names, self._frames, self._moments + waiting)

    def ask(self, text: str) -> str:
        """Adds a typed instruction to the candidates, and returns its task. No time passes."""
        self._check_on()
        return self._offer.ask(text)

    def play(self, task: str | None = None) -> None:
        """Carries out a candidate until the next planning moment. None is the planner's choice."""
        self._check_on()
        sitting, plan = self._sitting, self._offer.plan(task)
        sitting.follow(USER, plan)
        self._moments.append(self._offer.moment(task or self._offer.preferred))
        self._frames[-1] = self._frame()
        seen: list[Observation] = []
        while not seen or not (sitting.due(USER) or sitting.done):
            seen.append(sitting.position.seen[USER])
            sitting.decide()
            self._arrive()
        self._lessons.add(plan, seen, float(sitting.position.outcome) if sitting.done else None)

    def save(self) -> str:
        """Adds the game so far to the dataset, and says what it now holds."""
        own = self._offer.plan(None)
        ours, total = self._lessons.save(float(own.q[own.chosen]))
        return f"Saved to {self._lessons.path}: {ours} of its {total} periods are this game's."

    def _arrive(self) -> None:
        self._numbers = renumber(self._sitting.position.seen[USER].enemies, self._numbers)
        self._frames.append(self._frame())
        if self._sitting.due(OPPONENT):
            self._sitting.think(OPPONENT)
        if self._sitting.due(USER):
            self._offer = Offer(self._sitting, USER)

    def _frame(self) -> Frame:
        sight = sight_of(self._sitting, USER, self._moments, self._numbers)
        return Frame(tick=self._sitting.tick, sights=(sight, None))

    def _check_on(self) -> None:
        if self._sitting.done:
            raise InputError("the game is over")
