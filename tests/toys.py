"""Small domains and a small environment whose right answers are known."""

import dataclasses
import random

import jax
import jax.numpy as jnp

from jaxrts.htn import Vocabulary, parse_domain

VOCABULARY = Vocabulary(("x", "y"), ("continue", "a0", "a1", "a2", "a3"))
LIMITS = {"steps": 5, "expansions": 12, "choices": 3}


def random_domain(seed, scale=1.0):
    """Plain data for a recursive domain. Every seed gives tables of the same shape."""
    draw = random.Random(seed)

    def condition():
        return draw.choice("xy"), draw.choice(["<=", ">=", "!="]), draw.randint(-1, 4)

    operators = {
        f"a{i}": (
            condition(),
            draw.choice("xy"),
            draw.choice([-1, 1, 2]),
            scale * draw.randint(1, 9),
        )
        for i in range(4)
    }
    names = [*operators, *operators, "t0", "t1", "t2"]
    tasks = {
        f"t{i}": [(condition(), draw.choices(names, k=size)) for size in draw.sample([1, 2, 3], 3)]
        for i in range(3)
    }
    return operators, tasks


def compile_toy(operators, tasks):
    lines = ["[limits]", *(f"{name} = {value}" for name, value in LIMITS.items())]
    for name, (when, fact, change, cost) in operators.items():
        lines += [f"[operator.{name}]", f'action = "{name}"', f"cost = {cost}"]
        lines += ['when = ["{} {} {}"]'.format(*when), f'effects = ["{fact} += {change}"]']
    for name, methods in tasks.items():
        lines += [f"[task.{name}]", f'sentences = ["do {name}"]']
        for i, (when, subtasks) in enumerate(methods):
            lines += [
                f"method.m{i}.do = {subtasks}",
                'method.m{}.when = ["{} {} {}"]'.format(i, *when),
            ]
    return parse_domain("\n".join(lines), VOCABULARY, check=False)


def enumerate_plans(operators, tasks, facts, agenda, ranks=(), plan=(), cost=0.0, expansions=0):
    """Plain recursion: yields (ranks, actions, cost, facts) of every plan within LIMITS."""

    def holds(fact, relation, value):
        have = facts[fact]
        return {"<=": have <= value, ">=": have >= value, "!=": have != value}[relation]

    used = {"steps": len(plan), "expansions": expansions, "choices": len(ranks)}
    if any(used[name] > limit for name, limit in LIMITS.items()):
        return
    if not agenda:
        yield ranks, plan, cost, facts
    elif agenda[0] in operators:
        when, fact, change, price = operators[agenda[0]]
        if holds(*when):
            after, action = (
                facts | {fact: facts[fact] + change},
                VOCABULARY.actions.index(agenda[0]),
            )
            yield from enumerate_plans(
                operators,
                tasks,
                after,
                agenda[1:],
                ranks,
                (*plan, action),
                cost + price,
                expansions + 1,
            )
    else:
        ways = [subtasks for when, subtasks in tasks[agenda[0]] if holds(*when)]
        for rank, subtasks in enumerate(ways):
            chosen = (*ranks, rank) if len(ways) > 1 else ranks
            yield from enumerate_plans(
                operators,
                tasks,
                facts,
                [*subtasks, *agenda[1:]],
                chosen,
                plan,
                cost,
                expansions + 1,
            )


LOCK_DOMAIN = """
limits.steps = 3
operator.turn.action = "turn"
task.open = { sentences = ["open it"], method.thrice.do = ["turn", "turn", "turn"] }
task.try_once = { sentences = ["try it"], method.once.do = ["turn"] }
task.jam = { sentences = ["jam it"], method.never = { when = ["turns < 0"], do = ["turn"] } }
"""


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Lock:
    """One player turns a dial. Each turn pays `payoff[turn, parameter]`; three end the game.

    Parameter 3 is illegal. A state is (turns, total, the parameter just given or -1).
    """

    payoff: jax.Array

    players = 1
    decision_ticks = 1
    fact_names = ("turns",)
    action_names = ("continue", "turn")

    def init(self, key):
        return jnp.int32(0), jnp.float32(0), jnp.int32(-1)

    def observe(self, state, player):
        return state

    def imagine(self, obs, key, count):
        return jax.tree.map(lambda leaf: jnp.repeat(leaf[None], count), obs)

    def command(self, state, player, action, parameter):
        return *state[:2], jnp.where(action == 1, parameter, -1)

    def simulate(self, state, improvise):
        turns, total, parameter = state
        turning = (parameter >= 0) & (turns < 3)
        return turns + turning, total + turning * self.payoff[turns, parameter], jnp.int32(-1)

    def status(self, state):
        return state[0] == 3, jnp.bool_(False), state[1][None]

    def score(self, state):
        return state[1]

    def legal_actions(self, obs):
        return jnp.array([True, True])

    def legal_parameters(self, obs, action):
        return jnp.where(action == 1, jnp.arange(4) < 3, jnp.arange(4) == 0)

    def suggest_parameters(self, obs, action):
        return jnp.array([2.0, 1.0, 0.0, 9.0])

    def facts(self, obs):
        return obs[0][None]
