"""The tally, on a game written out by hand. tests/test_tutorial.py plays real ones."""

import types

import jax
import numpy as np

from jaxrts.htn import Vocabulary, decompose, parse_domain
from jaxrts.search import Plan, PlannerConfig
from jaxrts.train.domain_stats import Tally
from jaxrts.train.players import Planner
from jaxrts.train.watching import Record

ENV = types.SimpleNamespace(fact_names=("gold", "huts"), action_names=("continue", "build"))
TEXT = """
limits = { steps = 2, expansions = 6, choices = 1 }
facts.price = 10
[operator.build]
action = "build"
when = ["gold >= 10"]
effects = ["gold -= price", "huts += 1", "price += 5"]
[task.house]
method.own = { when = ["huts >= 2"], do = [] }
method.new = { when = ["huts < 2"], do = ["build", "house"] }
[task.settle]
sentences = ["settle"]
method.now.do = ["house"]
[task.rest]
sentences = ["rest"]
method.idle.do = []
method.feast = { when = ["gold > 20"], do = [] }
"""
SETTLE, REST = 0, 1


def test_every_count_of_a_small_game():
    domain = parse_domain(TEXT, Vocabulary.of(ENV), check=False)
    # Four plans of two steps. The first builds twice, and the second hut comes late. In the
    # second, settling is stuck; in the third it is too long; the fourth comes after the end.
    facts = np.array(
        [[[30, 0], [20, 1]], [[5, 1], [5, 2]], [[99, -1], [99, 2]], [[99, 2], [99, 2]]], np.float32
    )
    task = np.array([[SETTLE, REST, SETTLE]] * 4)  # the last is padding
    each = jax.jit(jax.vmap(jax.vmap(decompose, (None, None, 0, None)), (None, 0, 0, None)))
    found = jax.device_get(each(domain, facts[:, 0], task, np.zeros(1, np.int32)))
    plans = Plan(**dict.fromkeys(Plan._fields))._replace(
        task=task,
        valid=(found.status == 1) & [True, True, False],
        decomposition=found,
        chosen=np.array([0, 1, 1, 0]),
    )
    live, legal = np.arange(8).reshape(4, 2) < 6, np.arange(8).reshape(4, 2) != 1
    tally = Tally(Planner(ENV, None, domain, PlannerConfig()))
    for outcome in 1, 0:
        tally.add(Record(plans, facts, legal, live), outcome)
    rows = {name: [tuple(row.values()) for row in table] for name, table in tally.tables().items()}
    # proposed, stuck, over_limit, chosen, games, won
    assert rows["tasks"] == [("settle", 6, 2, 2, 2, 2, 1), ("rest", 6, 0, 0, 4, 2, 1)]
    # met, applied, kept, chosen, games, won
    assert rows["methods"] == [
        ("settle", "now", 6, 6, 2, 2, 2, 1),
        ("rest", "idle", 6, 6, 6, 4, 2, 1),
        ("rest", "feast", 6, 4, 0, 0, 0, 0),
        ("house", "own", 2 * (3 + 1 + 3), 2, 2, 2, 2, 1),
        ("house", "new", 2 * (3 + 1 + 3), 2 * (2 + 1 + 3), 4, 4, 2, 1),
    ]
    assert rows["operators"] == [("build", 4, 2)]  # given, refused
    # times, differed, promised, next_step, next_period
    assert rows["effects"] == [
        ("build", "gold", 4, 0, -12.5, -12.5, -20),
        ("build", "huts", 4, 2, 1, 0.5, 1),
    ]
