"""Fog of war: what each player sees, what it remembers, and the observation made of the two."""

import jax.numpy as jnp
from jax import Array, lax

from jaxrts.arrays import lookup
from jaxrts.game import grid
from jaxrts.game.rules import EMPTY, TOWER, Rules
from jaxrts.game.state import UNSEEN, Enemies, Knowledge, Units


def visible_rows(units: Units, sight: Array) -> Array:
    """The cells within a Manhattan distance `sight` of any entity, as rows."""
    x, y = grid.cell_xy(grid.cell_of(units.position))
    reach = jnp.where(units.kind == EMPTY, -1, sight)
    half = reach[:, None] - abs(jnp.arange(grid.SIZE)[None] - y[:, None])  # [S, 32]
    from_left = grid.ALL << jnp.maximum(x[:, None] - half, 0).astype(jnp.uint32)
    from_right = grid.ALL >> jnp.maximum(31 - x[:, None] - half, 0).astype(jnp.uint32)
    return lax.reduce_or(from_left & from_right, (0,))  # they are disjoint where half < 0


def blank_knowledge(slots: int, mines: int) -> Knowledge:
    zero = jnp.zeros(slots, jnp.int32)
    enemies = Enemies(zero + EMPTY, zero, zero, zero.astype(bool))
    unseen = jnp.full(mines, UNSEEN, jnp.int32)
    return Knowledge(enemies, unseen, jnp.zeros(grid.SIZE, jnp.uint32), jnp.int32(0))


def look(
    rules: Rules, known: Knowledge, own: Units, enemy: Units, mine_cell: Array, mine_amount: Array
) -> Knowledge:
    """Updates one player's knowledge where it has sight, and nowhere else.

    Enemies that have just died are still in their slots, with no hit points, so that a player
    sees them fall.
    """
    rows = visible_rows(own, rules.sight)
    old = known.enemies
    ruin = (enemy.kind == EMPTY) & remembered_building(old)
    in_sight = grid.contains(rows, grid.cell_of(jnp.where(ruin, old.position, enemy.position)))
    visible = in_sight & (enemy.hp > 0)
    fallen = in_sight & (enemy.hp <= 0) & ((enemy.kind != EMPTY) | ruin)

    def update(now: Array, before: Array, nothing: int) -> Array:
        return jnp.where(visible, now, jnp.where(fallen, nothing, before))

    price = lookup(rules.cost, jnp.where(ruin, old.kind, enemy.kind))
    mine_in_sight = grid.contains(rows, mine_cell) & ((mine_amount > 0) | (known.mines != UNSEEN))
    return Knowledge(
        enemies=Enemies(
            kind=update(enemy.kind, old.kind, EMPTY),
            position=update(enemy.position, old.position, 0),
            hp=update(enemy.hp, old.hp, 0),
            visible=visible,
        ),
        mines=jnp.where(mine_in_sight, mine_amount, known.mines),
        explored=known.explored | rows,
        destroyed=known.destroyed + jnp.sum(jnp.where(fallen, price, 0)),
    )


def remembered_building(enemies: Enemies) -> Array:
    return (enemies.kind >= TOWER) & (enemies.kind != EMPTY)


def attackable(enemies: Enemies) -> Enemies:
    """Leaves out the mobile units that have gone out of sight."""
    keep = enemies.visible | remembered_building(enemies)
    return Enemies(
        kind=jnp.where(keep, enemies.kind, EMPTY),
        position=jnp.where(keep, enemies.position, 0),
        hp=jnp.where(keep, enemies.hp, 0),
        visible=enemies.visible,
    )


def count_kinds(kind: Array) -> Array:
    """[K] how many slots hold each kind."""
    return jnp.sum(kind[None] == jnp.arange(EMPTY)[:, None], 1)
