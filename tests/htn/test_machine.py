import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from toys import LIMITS, VOCABULARY, compile_toy, enumerate_plans, random_domain

from jaxrts.htn import Status, advise, can_start, decompose, parse_domain

EVERY_RANK = np.array(list(itertools.product(range(3), repeat=LIMITS["choices"])))
decompose_every_way = jax.jit(jax.vmap(decompose, (None, None, None, 0)))


def test_decompositions_equal_a_plain_recursive_enumeration():
    plans = 0
    for seed, task in itertools.product(range(60), range(3)):
        spec, start = random_domain(seed), {"x": seed % 3, "y": 1}
        expected = {
            (actions, cost, tuple(facts.values()))
            for _, actions, cost, facts in enumerate_plans(*spec, start, [f"t{task}"])
        }
        facts = np.array(list(start.values()), np.float32)
        got = jax.device_get(decompose_every_way(compile_toy(*spec), facts, task, EVERY_RANK))
        found = {
            (tuple(actions[actions >= 0]), cost, tuple(after))
            for status, actions, cost, after in zip(*got[:4], strict=True)
            if status == Status.DONE
        }
        assert found == expected, (seed, task)
        plans += len(expected)
    assert plans > 100


COUNTDOWN = """
limits = { steps = 3, expansions = 8 }
facts.spent = 10
[operator.tick]
action = "a0"
effects = ["x -= 1", "y = x", "spent += 2 * x"]
cost = "x / 2"
[task.count]
sentences = ["count down"]
advice = [{ weight = 1 }, { when = ["x > 1", "y == 0"], weight = 2.5 }]
method.stop = { when = ["x == 0"], do = [] }
method.again = { when = ["x > 0"], do = ["tick", "count"] }
"""


def count_down(x):
    return decompose(parse_domain(COUNTDOWN, VOCABULARY), jnp.array([x, 0]), 0, jnp.zeros(4, int))


def test_recursion_with_effects_that_all_read_the_old_state():
    result = count_down(3)
    assert result.status == Status.DONE
    assert result.actions.tolist() == [1, 1, 1]
    assert result.cost == (3 + 2 + 1) / 2
    assert result.facts.tolist() == [0, 1, 10 + 2 * (3 + 2 + 1)]


@pytest.mark.parametrize(("x", "status"), [(4, Status.OVER_LIMIT), (-1, Status.STUCK)])
def test_a_plan_that_cannot_be_finished_says_why(x, status):
    assert count_down(x).status == status


def test_advice_adds_up_and_a_stuck_task_cannot_start():
    domain = parse_domain(COUNTDOWN, VOCABULARY)
    assert [advise(domain, jnp.array([x, 0])).item() for x in (1, 2)] == [1, 3.5]
    assert [can_start(domain, jnp.array([x, 0])).item() for x in (-1, 0)] == [False, True]
