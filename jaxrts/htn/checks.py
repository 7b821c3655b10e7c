"""The mistakes that can be proved from a grounded domain.

A section with parameters is wrong only if it is wrong for all their values: a condition on a
table is a fair way to rule some of them out.
"""

import functools
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from jaxrts.arrays import NONE
from jaxrts.htn import sizes
from jaxrts.htn.expressions import ABOVE, BELOW, Condition
from jaxrts.htn.grounding import GroundTask, Vocabulary, Way
from jaxrts.htn.inequalities import ANY, Range, conflict, possible
from jaxrts.htn.mistakes import Mistake, Where
from jaxrts.htn.schema import DomainFile

EFFORT = 20  # what a check that could be quadratic may spend, for each part of the domain


class Grounded:
    """A domain file with its tasks, and what the checks need to know about them."""

    def __init__(self, file: DomainFile, vocabulary: Vocabulary, tasks: list[GroundTask]) -> None:
        self.file, self.vocabulary, self.tasks = file, vocabulary, tasks
        self.facts = (*vocabulary.facts, *file.facts)
        # The domain's own facts may be switches, so their starting values prove nothing.
        self.start = [vocabulary.ranges.get(name, ANY) for name in self.facts]
        self.size = sum(1 + len(w.subtasks) + len(w.conditions) for t in tasks for w in t.ways)

    @functools.cached_property
    def ranges(self) -> list[Range]:
        return widened(self.start, self.tasks)

    @functools.cached_property
    def live(self) -> dict[int, list[Way]]:
        """The ways of each task whose conditions can hold."""
        return {
            number: [way for way in task.ways if possible(way.conditions, self.ranges)]
            for number, task in enumerate(self.tasks)
        }

    def measures(self) -> dict[str, Callable[[int], float]]:
        """What a task adds to the count under each limit. For choices, that is at most."""
        return {
            "steps": lambda task: self.tasks[task].action != NONE,
            "expansions": lambda task: 1,
            "choices": lambda task: len(self.live[task]) > 1,
        }

    def methods(self) -> dict[Where, list[tuple[int, Way]]]:
        """The live instances of each method of the file."""
        found = defaultdict(list)
        for number, task in enumerate(self.tasks):
            for way in self.live[number] if task.action == NONE else ():
                found[where_of(task, way)].append((number, way))
        return found

    def text(self, where: Where) -> Any:
        part: Any = self.file
        key: Any
        for key in where:
            part = part[key] if isinstance(part, dict | list) else getattr(part, key)
        return part


def where_of(task: GroundTask, way: Way) -> Where:
    return (*task.where, "method", way.name) if task.action == NONE else task.where


def widened(start: Sequence[Range], tasks: Sequence[GroundTask]) -> list[Range]:
    """Ranges that hold after any number of effects."""
    ranges = list(start)
    for fact, value in (effect for task in tasks for effect in task.effects):
        (low, high), step = ranges[fact], value.constant
        if not value.terms:
            ranges[fact] = min(low, step), max(high, step)
        elif value.terms == ((fact, 1.0),):
            ranges[fact] = -math.inf if step < 0 else low, math.inf if step > 0 else high
        else:
            ranges[fact] = ANY
    return ranges


def errors(domain: Grounded) -> Iterator[Mistake]:
    """Those of the first kind that has any, since the later kinds would only echo them."""
    impossible = functools.partial(impossible_conditions, start=domain.start)
    for check in _shared_sentences, impossible, _false_starts, _endless, _trapped, _too_long:
        found = check(domain)
        if first := next(found, None):
            yield first
            yield from found
            return


def _shared_sentences(domain: Grounded) -> Iterator[Mistake]:
    meaning: dict[str, GroundTask] = {}
    for task in domain.tasks:
        for position, sentence in enumerate(task.sentences):
            if (first := meaning.setdefault(sentence, task)) is not task:
                fix = "put each {parameter} in it" if first.where == task.where else "reword one"
                cause = f"the sentence {sentence!r} names both {first.name} and {task.name}; {fix}"
                yield Mistake((*task.where, "sentences", position), cause)
                return
    if not meaning:
        cause = 'no task has sentences, so a coach cannot choose one; add sentences = ["..."]'
        yield Mistake(("task",), cause)


def impossible_conditions(domain: Grounded, start: Sequence[Range]) -> Iterator[Mistake]:
    """Advice is read before any effect, so the `start` ranges hold for it."""
    later = widened(start, domain.tasks)
    instances: dict[Where, list[tuple[list[Condition], Sequence[Range]]]] = defaultdict(list)
    for task in domain.tasks:
        for way in task.ways:
            instances[where_of(task, way)].append((way.conditions, later))
        for position, (conditions, _) in enumerate(task.advice):
            instances[(*task.where, "advice", position)].append((conditions, start))
    for where, cases in instances.items():
        if any(possible(*case) for case in cases):
            continue
        conditions, ranges = cases[0]
        guilty = conflict(conditions, ranges)
        quoted = " and ".join(repr(domain.text((*where, "when", i))) for i in guilty)
        cause = f"{quoted} can never hold" + " together" * (len(guilty) > 1)
        if possible([conditions[i] for i in guilty], [ANY] * len(ranges)):
            facts = dict.fromkeys(fact for i in guilty for fact, _ in conditions[i].form.terms)
            known = (f"{domain.facts[f]} is {_span(*ranges[f])}" for f in facts if ranges[f] != ANY)
            cause += f", since {' and '.join(known)}"
        fix = "change one, or write a method for each" if len(guilty) > 1 else "change or remove it"
        yield Mistake((*where, "when", guilty[0]), f"{cause}; {fix}")


def _span(low: float, high: float) -> str:
    if math.isinf(low) or math.isinf(high):
        return f"at most {high:g}" if math.isinf(low) else f"at least {low:g}"
    return f"always {low:g}" if low == high else f"from {low:g} to {high:g}"


def _false_starts(domain: Grounded) -> Iterator[Mistake]:
    """Methods whose conditions rule out their own first step."""

    def starts(way: Way) -> bool:
        firsts = domain.live[way.subtasks[0]]
        return len(firsts) > EFFORT or any(
            possible(way.conditions + first.conditions, domain.ranges) for first in firsts
        )

    for where, instances in domain.methods().items():
        if not any(not way.subtasks or starts(way) for _, way in instances):
            first = domain.tasks[instances[0][1].subtasks[0]].name
            cause = f"the conditions of its first step, {first}, can never hold when it applies"
            yield Mistake((*where, "do", 0), f"{cause}; change either, or put a step before it")


def _endless(domain: Grounded) -> Iterator[Mistake]:
    """Tasks of which every method leads back into a recursion."""
    least = sizes.least(domain.live, lambda task: 1)
    can_end = {task.where for n, task in enumerate(domain.tasks) if least[n] < math.inf}
    seen: set[int] = set()
    for number, task in enumerate(domain.tasks):
        if least[number] < math.inf or (task.where in can_end and not task.sentences):
            continue
        trail = []
        while number not in seen:
            seen.add(number)
            trail.append(number)
            number = next(s for s in domain.live[number][0].subtasks if least[s] == math.inf)
        if number in trail:
            cycle = [domain.tasks[n].name for n in trail[trail.index(number) :]]
            shown = " -> ".join([*cycle[:5], *["..."] * (len(cycle) > 5), cycle[0]])
            yield Mistake(
                domain.tasks[number].where,
                f"the recursion {shown} cannot end; add a method that stops, such as one with"
                " a condition and do = []",
            )


def _trapped(domain: Grounded) -> Iterator[Mistake]:
    """Recursive methods whose conditions stay true, and shut out every method that stops."""
    most, effort = sizes.most(domain.live, lambda task: 1), 10_000 + EFFORT * domain.size

    def trapped(number: int, way: Way) -> bool:
        nonlocal effort
        if effort < 0 or not way.conditions or all(most[s] < math.inf for s in way.subtasks):
            return False
        below = sizes.below(domain.live, way.subtasks)
        effort -= len(way.conditions) * sum(1 + len(domain.live[task]) for task in below)
        if effort < 0 or number not in below:
            return False
        lasting = [c for c in way.conditions if all(_keeps(domain.tasks[t], c) for t in below)]
        ways = {
            task: [w for w in domain.live[task] if possible(lasting + w.conditions, domain.ranges)]
            for task in below
        }
        least = sizes.least(ways, lambda task: 1)
        return any(least[subtask] == math.inf for subtask in way.subtasks)

    for where, instances in domain.methods().items():
        if all(trapped(*instance) for instance in instances):
            yield Mistake(
                where,
                "this recursion cannot end, since no step leads from its conditions towards a"
                " method that stops; give one of its operators an effect that does",
            )


def _keeps(task: GroundTask, condition: Condition) -> bool:
    """Whether a condition that holds before a task's effects is sure to hold after them."""
    change = condition.form.after(dict(task.effects)).plus(condition.form.times(-1))
    if any(weight for _, weight in change.terms):
        return False
    towards, away = (ABOVE, BELOW) if change.constant > 0 else (BELOW, ABOVE)
    return change.constant == 0 or condition.signs & (towards | away) == towards


def _too_long(domain: Grounded) -> Iterator[Mistake]:
    """Methods whose shortest plan is over a limit. A long subtask is blamed, not its callers."""
    reported = set()
    for name in "steps", "expansions":
        own, limit = domain.measures()[name], getattr(domain.file.limits, name)
        least = sizes.least(domain.live, own)
        found: dict[bool, list[Mistake]] = {True: [], False: []}
        for where, instances in domain.methods().items():
            totals = [own(n) + sum(least[s] for s in way.subtasks) for n, way in instances]
            always = min(totals) > limit
            for (number, way), total in zip(instances, totals, strict=True):
                lost = domain.tasks[number].sentences and least[number] > limit
                if (always or lost) and total < math.inf and where not in reported:
                    reported.add(where)
                    cause = (
                        f"a plan for {domain.tasks[number].name} takes at least {total:,.0f} {name}"
                        f" this way, and the limit is {limit}; shorten it, or raise limits.{name}"
                    )
                    to_blame = all(least[s] <= limit for s in way.subtasks)
                    found[to_blame].append(Mistake((*where, "do"), cause))
        yield from found[True] or found[False]
