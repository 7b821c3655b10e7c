"""What deserves a warning in a domain that loads: above all, plans that would pass a limit."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from jaxrts.arrays import NONE
from jaxrts.htn import sizes
from jaxrts.htn.checks import EFFORT, Grounded, impossible_conditions
from jaxrts.htn.expressions import Condition, Linear
from jaxrts.htn.grounding import Way
from jaxrts.htn.inequalities import possible
from jaxrts.htn.mistakes import Mistake


def doubts(domain: Grounded) -> Iterator[Mistake]:
    own = [(value, value) for value in domain.file.facts.values()]
    known = len(domain.vocabulary.facts)
    yield from _overruns(domain)
    if own:
        yield from impossible_conditions(domain, domain.start[:known] + own)
    every = {number: task.ways for number, task in enumerate(domain.tasks)}
    used = sizes.below(every, (n for n, task in enumerate(domain.tasks) if task.sentences))
    sections = {domain.tasks[number].where for number in used}
    for where in dict.fromkeys(task.where for task in domain.tasks):
        if where not in sections:
            fix = "name it in a method" + ", or give it sentences" * (where[0] == "task")
            yield Mistake(where, f"no task with sentences leads to it; {fix}")


class _Partial(NamedTuple):
    """A decomposition so far, in terms of the facts at its start."""

    agenda: tuple[int, ...]
    values: dict[int, Linear]  # of the facts that have been set
    conditions: list[Condition]  # under which it gets here
    used: dict[str, int]  # of each limit
    steps: tuple[str, ...]


class _Explorer:
    """Follows decompositions symbolically, as long as they could still pass a limit."""

    def __init__(self, domain: Grounded) -> None:
        self._domain, self.effort = domain, 2000 + EFFORT * domain.size
        self._limits = domain.file.limits.model_dump()
        self._most = {name: sizes.most(domain.live, own) for name, own in domain.measures().items()}
        # A fact of unknown range starts at 0 or more, or counting up to a bound would never fit.
        ranges, names = domain.vocabulary.ranges, domain.vocabulary.facts
        self._start = [ranges.get(name, (0.0, math.inf)) for name in names]
        self._start += [(value, value) for value in domain.file.facts.values()]

    def overrun(self, task: int, way: Way) -> tuple[str, tuple[str, ...]] | None:
        """A limit that can be passed by way of this method, and the steps up to there."""
        start = _Partial((task,), {}, [], dict.fromkeys(self._limits, 0), ())
        stack = list(self._next(start, [way]))
        while stack and self.effort > 0:
            partial = stack.pop()
            for name, limit in self._limits.items():
                if partial.used[name] + len(partial.agenda) * (name == "expansions") > limit:
                    return name, partial.steps
            if partial.agenda:
                stack += self._next(partial, self._domain.live[partial.agenda[0]])
        return None

    def _next(self, partial: _Partial, ways: list[Way]) -> Iterator[_Partial]:
        agenda, values, before, used, steps = partial
        task, rest = self._domain.tasks[agenda[0]], agenda[1:]
        if all(
            used[name] + sum(most[t] for t in agenda) <= self._limits[name]
            for name, most in self._most.items()
        ):
            return

        def meeting(conditions: list[Condition], way: Way) -> list[Condition] | None:
            both = conditions + [Condition(f.after(values), signs) for f, signs in way.conditions]
            self.effort -= 1 + len(both) // 8
            return both if self.effort > 0 and possible(both, self._start) else None

        primitive = task.action != NONE
        after = values | {fact: value.after(values) for fact, value in task.effects}
        for way in ways:
            if (conditions := meeting(before, way)) is None:
                continue
            others = (other for other in self._domain.live[agenda[0]] if other is not way)
            chooses = any(meeting(conditions, other) is not None for other in others)
            adds = {"steps": primitive, "expansions": 1, "choices": chooses}
            yield _Partial(
                (*way.subtasks, *rest),
                after,
                conditions,
                {name: count + adds[name] for name, count in used.items()},
                (*steps, task.name) if primitive else steps,
            )


def _overruns(domain: Grounded) -> Iterator[Mistake]:
    explorer = _Explorer(domain)
    for where, instances in domain.methods().items():
        for number, way in instances:
            task = domain.tasks[number]
            if task.sentences and (found := explorer.overrun(number, way)):
                name, steps = found
                shown = ", ".join(steps[:8]) + ", ..." * (len(steps) > 8)
                yield Mistake(
                    (*where, "do"),
                    f"a plan for {task.name} can pass limits.{name} ="
                    f" {getattr(domain.file.limits, name)}{f' ({shown})' * bool(steps)}, and the"
                    " search then drops it; shorten it, or raise the limit",
                )
                break
            if explorer.effort <= 0:
                cause = "there are too many cases to tell whether plans from here on fit the limits"
                yield Mistake(where, f"{cause}; `jaxrts domain stats` counts those that do not")
                return
