"""What the networks are taught."""

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxrts.search import Plan


def task_target(plan: Plan, tasks: int, temperature: float) -> Array:
    """[N] the coach's own distribution over the candidates, times exp(q / temperature).

    A plan made without search teaches its choice. Tasks that were not valid candidates get exactly
    0, and so does everything if there was none.
    """
    improved = jax.nn.softmax(plan.prior + plan.q / temperature, where=plan.valid)
    chosen = (jnp.arange(len(plan.task)) == plan.chosen) & plan.valid
    weight = jnp.where(plan.visits.any(), improved, chosen)
    return jnp.sum(weight[:, None] * (plan.task[:, None] == jnp.arange(tasks)[None]), 0)


def value_targets(done: Array, result: Array, next_value: Array, trace_decay: float) -> Array:
    """[T] lambda-returns of one lane's periods, from that lane's own point of view throughout.

        G[t] = result[t]                                        if done[t]
             = (1 - lambda) next_value[t] + lambda G[t + 1]     otherwise

    `next_value[t]` is the value head's estimate when period t + 1 begins, and G[T] is the last of
    those: a game that the round cuts off is bootstrapped. The time limit is a real ending, since
    players see the clock, and its result is a draw. Nothing crosses into the game before.
    """

    def earlier(later: Array, now: tuple[Array, Array, Array]) -> tuple[Array, Array]:
        done, result, value = now
        target = jnp.where(done, result, (1 - trace_decay) * value + trace_decay * later)
        return target, target

    return lax.scan(earlier, next_value[-1], (done, result, next_value), reverse=True)[1]
