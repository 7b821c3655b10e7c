"""The loss of one recorded decision."""

import jax
import jax.numpy as jnp
import optax
from jax import Array

from jaxrts.htn import Domain
from jaxrts.nets import NetworkGuide
from jaxrts.search import Environment
from jaxrts.search.paths import ILLEGAL
from jaxrts.search.planner import task_logits
from jaxrts.train.replay import Sample

LOSSES = ("coach_loss", "keep_loss", "action_loss", "parameter_loss", "value_loss")


def measure(
    guide: NetworkGuide, env: Environment, domain: Domain, sample: Sample
) -> dict[str, tuple[Array, Array]]:
    """Each loss and accuracy as (value, weight). The weight is 0 where it does not apply.

    A command that had become illegal by the time it was due did nothing, and is taught as
    "continue". The accuracies leave "continue" out.
    """
    legal = env.legal_actions(sample.obs)
    action = jnp.where(legal[sample.action], sample.action, 0)
    pointable = env.legal_parameters(sample.obs, action)
    heads = guide.heads(env, sample.obs, sample.instruction, sample.age, action)
    tasks = task_logits(domain.sentence_task, domain.names.named, heads["instructions"])
    action_loss, action_right = _classify(heads["actions"], legal, action)
    parameter_loss, parameter_right = _classify(heads["parameters"], pointable, sample.parameter)

    live = sample.live
    opens = live & (sample.age == 0) & sample.tasks.any()
    commands = live & (action != 0)
    points = commands & pointable[sample.parameter] & (jnp.sum(pointable) > 1)
    return {
        "coach_loss": (-jnp.sum(sample.tasks * tasks), opens),
        "keep_loss": (
            optax.sigmoid_binary_cross_entropy(heads["keep"], 1.0 * (sample.age > 0)),
            live,
        ),
        "action_loss": (action_loss, live),
        "parameter_loss": (parameter_loss, points),
        "value_loss": ((heads["value"] - sample.value) ** 2, live),
        "coach_accuracy": (jnp.argmax(tasks) == jnp.argmax(sample.tasks), opens),
        "action_accuracy": (action_right, commands),
        "parameter_accuracy": (parameter_right, points),
    }


def _classify(logits: Array, legal: Array, label: Array) -> tuple[Array, Array]:
    """Cross-entropy among the legal classes (0 for an illegal label), and whether it is right."""
    logits = jnp.where(legal, logits, ILLEGAL)
    is_label = legal & (jnp.arange(len(legal)) == label)
    loss = -jnp.sum(jnp.where(is_label, jax.nn.log_softmax(logits), 0))
    return loss, jnp.argmax(logits) == label
