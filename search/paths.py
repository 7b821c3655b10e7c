"""Monte Carlo tree search for the best complete path, on mctx. Both searches are this one.

A path is a sequence of D choices, each given as a rank among up to K options, the likeliest being
0. Every simulation plays a whole path. So a node is a whole path too: the choices it has fixed,
followed by the likeliest ones. An edge fixes the likeliest choices up to one position and takes
another option there. Each path is then exactly one node, no simulation is spent twice, and a node
holds a few integers and no game state.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import mctx
import numpy as np
from jax import Array

from jaxrts import memory
from jaxrts.arrays import FAR, at, together
from jaxrts.search.config import Policy

EDGE_BYTES = 24  # in mctx's tree
ILLEGAL = -1e9  # the logit of an option that must never be taken; finite, for softmax's sake


class Rollout(NamedTuple):
    """One path, played to its end."""

    value: Array  # [] float32, finite, from the searching player's point of view
    complete: Array  # [] bool: False for a dead end, whose value only steers the search
    logits: Array  # [D, K] of the options met, likeliest first, ILLEGAL where there is none
    work: Array  # [] what playing it took, in the caller's units
    outcome: Any  # whatever the caller wants back


class Found(NamedTuple):
    """The best complete path of each row, on raw values."""

    best: Rollout  # [B, ...]
    ranks: Array  # [B, D]
    distinct: Array  # [B] different paths played
    work: Array  # [B] summed over every simulation, replays of an exhausted tree included
    exhausted: Array  # [B] bool: there are no others


class _Node(NamedTuple):
    played: Array  # [] bool: False at the root
    ranks: Array  # [D]
    rollout: Rollout


def search_paths(
    play: Callable[[Any, Array], Rollout],
    rows: Any,
    key: Array,
    *,
    depth: int,
    simulations: int,
    policy: Policy = "gumbel",
) -> Found:
    """Searches every row of `rows`. `play(row, ranks)` must be deterministic."""
    tree = grow_tree(play, rows, key, depth=depth, simulations=simulations, policy=policy)
    return jax.vmap(_read_tree)(tree)


def grow_tree(
    play: Callable[[Any, Array], Rollout],
    rows: Any,
    key: Array,
    *,
    depth: int,
    simulations: int,
    policy: Policy,
) -> mctx.Tree:
    """Action 0, the root's only one, plays the likeliest path; so `play` is compiled just once."""
    play_rows = jax.jit(jax.vmap(play))
    ranks = jnp.zeros((len(jax.tree.leaves(rows)[0]), depth), jnp.int32)
    blank = jax.tree.map(jnp.zeros_like, play_rows.eval_shape(rows, ranks))
    position, option = _edges(depth, blank.logits.shape[-1])
    memory.require(
        "simulations", simulations, memory.size_of(blank) + len(ranks) * EDGE_BYTES * len(option)
    )

    def expand(_: None, key: Array, action: Array, parent: _Node) -> tuple[Any, _Node]:
        changed = jnp.asarray(position)[action, None]
        ranks = jnp.where(
            jnp.arange(depth)[None] == changed, jnp.asarray(option)[action, None], parent.ranks
        )
        rollout = play_rows(*together((rows, ranks)))
        logits = rollout.logits[:, position, option]
        replay = (action == 0) & parent.played  # of an exhausted tree: it gets no edges
        legal = (logits > ILLEGAL) & (position[None] > changed) & ~replay[:, None]
        prior = jnp.where(legal, logits - rollout.logits[:, position, 0], ILLEGAL)
        zero = jnp.zeros_like(rollout.value)
        step = mctx.RecurrentFnOutput(
            reward=zero, discount=zero + 1, prior_logits=prior, value=rollout.value
        )
        return step, _Node(jnp.ones_like(replay), ranks, rollout)

    first = jnp.broadcast_to(jnp.where(position < 0, 0.0, ILLEGAL), (len(ranks), len(position)))
    return mctx.search(
        None,
        key,
        root=mctx.RootFnOutput(
            prior_logits=first, value=blank.value, embedding=_Node(blank.complete, ranks, blank)
        ),
        recurrent_fn=expand,
        root_action_selection_fn=lambda key, tree, node: jnp.int32(0),
        interior_action_selection_fn=functools.partial(_select, policy=policy),
        num_simulations=simulations,
        max_depth=depth + 1,
    )


def _edges(depth: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    """The position and the option that each of mctx's actions stands for."""
    pairs = [(-1, 0), *((d, k) for d in range(depth) for k in range(1, width))]
    position, option = np.array(pairs, np.int32).T
    return position, option


def _unfinished(tree: mctx.Tree) -> tuple[Array, Array]:
    """[N, A] the legal edges not yet taken, and [N] the nodes that hold a path."""
    used = tree.embeddings.played
    untried = (tree.children_index == tree.UNVISITED) & (tree.children_prior_logits > ILLEGAL)
    return untried & used[:, None], used


def _open_edges(tree: mctx.Tree, node: Array) -> Array:
    """[A] the edges of `node` below which an unplayed path lies."""
    untried, _ = _unfinished(tree)
    ranks = tree.embeddings.ranks
    depth, width = tree.embeddings.rollout.logits.shape[-2:]
    position = jnp.arange(depth)
    # Where each node's path first leaves this node's, as the edge that leads towards it.
    turn = position[None] * (width - 1) + jnp.maximum(ranks, 1)
    edge = jnp.min(jnp.where(ranks != ranks[node][None], turn, FAR), 1)
    below = (edge[:, None] == jnp.arange(tree.num_actions)[None]) & untried.any(1)[:, None]
    return untried[node] | (below.any(0) & (tree.children_index[node] != tree.UNVISITED))


def _select(key: Array, tree: mctx.Tree, node: Array, depth: Array, *, policy: Policy) -> Array:
    """mctx's rule among the open edges: mctx itself masks only at the root and has no leaves.

    With none open the tree is exhausted, and action 0 replays the node's own path.
    """
    open_edges = _open_edges(tree, node)
    prior = jnp.where(open_edges, tree.children_prior_logits[node], ILLEGAL)
    rows = {
        "children_visits": tree.children_visits[node] * open_edges,
        "children_prior_logits": prior,
        **{name: getattr(tree, name)[node] for name in _READ_BY_RULES},
    }
    alone = tree.replace(root_invalid_actions=~open_edges, **at(rows, None))
    first = jnp.int32(0)
    if policy == "puct":
        action = mctx.muzero_action_selection(key, alone, first, first)
    else:
        action = mctx.gumbel_muzero_interior_action_selection(key, alone, first, depth)
    return jnp.where(open_edges.any(), action, 0)


_READ_BY_RULES = (
    "node_visits", "node_values", "raw_values",
    "children_values", "children_rewards", "children_discounts",
)  # fmt: skip


def _read_tree(tree: mctx.Tree) -> Found:
    untried, used = _unfinished(tree)
    new = used & ((tree.action_from_parent > 0) | (tree.parents == tree.ROOT_INDEX))
    rollouts = tree.embeddings.rollout
    values = jnp.where(new & rollouts.complete, rollouts.value, -jnp.inf)
    best = at(tree.embeddings, 1 + jnp.argmax(values[1:]))
    plays = tree.node_visits - jnp.sum(tree.children_visits, 1)
    work = jnp.sum(plays * rollouts.work)
    return Found(best.rollout, best.ranks, jnp.sum(new), work, ~untried.any())
