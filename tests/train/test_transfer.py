import dataclasses

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from toys import Lock

from jaxrts.htn import Vocabulary, parse_domain
from jaxrts.search.planner import task_logits
from jaxrts.train.transfer import transfer

ENV = Lock(jnp.zeros((3, 4)))
OBS = ENV.init(None)


def domain(**tasks):
    """Tasks by their sentences. Advice gives `c` and `d` twice the odds of any other."""
    lines = ['operator.turn.action = "turn"']
    for name, sentences in tasks.items():
        advice = f"[{{ weight = {np.log(2) * (name in 'cd')} }}]"
        lines += [f"[task.{name}]\nsentences = {sentences}\nadvice = {advice}\nmethod.m.do = []"]
    return parse_domain("\n".join(lines), Vocabulary.of(ENV))


@dataclasses.dataclass
class Coach:
    """Its executor answers with the sentence that it heard."""

    def instructions(self, env, obs):
        return jnp.log(jnp.array([0.1, 0.5, 0.4])) + 7

    def parameters(self, env, obs, instruction, age, action):
        return jnp.full(4, instruction)


TRAINED = domain(a=["a1", "a2"], b=["b1"])


@pytest.mark.parametrize(
    ("tasks", "chances", "heard"),
    [
        ({"b": ["b1"], "a": ["a2", "a1"]}, [0.4, 0.6], [2, 1, 0]),
        ({"a": ["a1"], "b": ["b1", "new"]}, [0.6, 0.4], [0, 2, 2]),
        ({"renamed": ["a2"], "b": ["reworded"]}, [0.6, 0.4], [1, 2]),
        ({"a": ["a1"], "c": ["new"], "b": ["b1"]}, [0.3, 0.5, 0.2], [0, None, 2]),
        ({"c": ["new"], "b": ["b1"]}, [2 / 3, 1 / 3], [None, 2]),
        ({"c": ["new"], "e": ["newer"]}, [2 / 3, 1 / 3], [None, None]),
    ],
)
def test_known_tasks_keep_the_coach_and_new_ones_follow_the_advice(tasks, chances, heard):
    edited = domain(**tasks)
    guide = transfer(Coach(), TRAINED, edited)
    logits = guide.instructions(ENV, OBS)
    found = jnp.exp(task_logits(edited.sentence_task, len(tasks), logits))
    assert found.tolist() == pytest.approx(chances, abs=1e-5)
    for sentence, old in enumerate(heard):
        expected = ENV.suggest_parameters(OBS, 1).tolist() if old is None else [old] * 4
        assert guide.parameters(ENV, OBS, sentence, 0, 1).tolist() == expected


def test_reordering_keeps_each_sentence_as_likely_as_it_was():
    guide = transfer(Coach(), TRAINED, domain(b=["b1"], a=["a2", "a1"]))
    chances = jax.nn.softmax(guide.instructions(ENV, OBS))
    assert chances.tolist() == pytest.approx([0.4, 0.5, 0.1], abs=1e-5)
