"""The command layer: turns one player's standing commands into legal per-unit orders.

It reads only the observation. Later jobs override earlier ones: mine, march, fight, scout, build,
train.
"""

import jax.numpy as jnp
from jax import Array

from jaxrts.arrays import NONE, lookup, pick, stored
from jaxrts.game import economy, grid, places, targets
from jaxrts.game.rules import BUILDINGS, DRAGON, EMPTY, HALL, MAKER, PEASANT, TOWER, UNITS, Rules
from jaxrts.game.state import (
    ASSAULT,
    ATTACK,
    BUILD,
    FIND_MINES,
    GATHER,
    GUARD,
    IDLE,
    MOVE,
    NO_ERRAND,
    RAID,
    RETREAT,
    SIEGE,
    SWEEP,
    TRAIN,
    Observation,
    Orders,
    Standing,
    no_orders,
)

CREW = 5  # peasants drawn to the mine that a command names
BASE_RADIUS2 = 36  # an enemy this near the hall is an intruder
SOLDIER_RADIUS2 = 200
POST_RADIUS2 = 81
PEASANT_RADIUS2 = 9
SCOUTED_RADIUS2 = 25  # a scout this near the enemy's hall has seen enough
EVERY_BUILDING = targets.EVERY_KIND & -(1 << TOWER)


def dispatch(rules: Rules, obs: Observation) -> tuple[Orders, Standing]:
    """The orders for this decision, and the standing commands less those now carried out."""
    obs = obs._replace(standing=_vet_standing(obs))
    units, standing = obs.units, obs.standing
    groups = standing.stance | (standing.focus << 4) | ((standing.post + 1) << 8)
    group = stored(lookup(groups, units.kind))
    stance, focus, post = group & 15, (group >> 4) & 15, (group >> 8) - 1
    available = (units.kind < TOWER) & (units.order != BUILD)
    working = available & (units.kind == PEASANT) & (stance == GUARD)

    standing = _run_errand(obs, available)
    scouting = available & (jnp.arange(len(units.kind)) == standing.scout)
    # A sweep gets no new waypoint while an enemy is in view, unless one of them is a dragon.
    in_view = jnp.max(obs.enemies.visible * (1 + (obs.enemies.kind == DRAGON)))
    paused = (standing.errand == SWEEP) & (in_view == 1)
    scouting &= ~paused | ((units.order == MOVE) & (units.kind == PEASANT))
    marching = available & ~working & (stance != GUARD) & (stance != RETREAT)
    frontier = _frontier(obs, standing, scouting, marching)

    orders = no_orders(len(units.kind))
    orders = _mine(obs, orders, working & ~scouting)
    destination = jnp.where(marching, frontier, post)
    away = grid.distance2(grid.cell_of(units.position), destination) > 1
    goes = available & ~working & (destination != NONE) & (away | (units.order != IDLE))
    orders = _give(orders, goes, MOVE, cell=destination)
    enemy = _targets(rules, obs, stance, focus, post, working)
    fights = available | ((units.kind == TOWER) & (units.order == IDLE))
    orders = _give(orders, fights & (enemy != NONE), ATTACK, enemy)
    waypoint = jnp.where(paused, units.goal, frontier)
    orders = _give(orders, scouting & (waypoint != NONE), MOVE, cell=waypoint)
    orders, started = _spend(rules, obs, orders, available & ~scouting)
    word = stored(orders.order | (orders.target << 3) | (orders.cell << 11))
    orders = Orders(word & 7, (word >> 3) & 255, word >> 11)
    return orders, standing._replace(build=jnp.where(started, EMPTY, standing.build))


def _vet_standing(obs: Observation) -> Standing:
    """Puts the default in place of any value that no command could have set."""

    def within(value: Array, valid: range, default: int) -> Array:
        return jnp.where((value >= valid.start) & (value < valid.stop), value, default)

    standing = obs.standing
    (x, y), (last_x, last_y) = grid.cell_xy(standing.post), grid.cell_xy(obs.extent)
    on_map = (x <= last_x) & (y <= last_y)
    return standing._replace(
        train=within(standing.train, UNITS, EMPTY),
        build=within(standing.build, BUILDINGS, EMPTY),
        stance=within(standing.stance, range(RETREAT + 1), GUARD),
        focus=within(standing.focus, range(EMPTY), EMPTY),
        post=within(jnp.where(on_map, standing.post, NONE), range(grid.CELLS), NONE),
    )


def _give(
    orders: Orders, to: Array, order: int, target: Array | int = 0, cell: Array | int = 0
) -> Orders:
    return Orders(
        order=jnp.where(to, order, orders.order),
        target=jnp.where(to, target, orders.target),
        cell=jnp.where(to, cell, orders.cell),
    )


def _first(among: Array, cost: Array | int = 0) -> Array:
    """The cheapest of some slots, as a mask. All False if there is none."""
    slot = jnp.arange(len(among))
    return slot == pick((cost << 8) | slot, among, 8)


def _mine(obs: Observation, orders: Orders, working: Array) -> Orders:
    """Sends spare peasants to the named mine until it has a crew, else to the nearest known."""
    units, index = obs.units, jnp.arange(len(obs.mine_cell))
    hall = economy.nearest_halls(units, obs.mine_cell)
    usable = (obs.mine_amount > 0) & (hall != NONE)
    nearest = pick((hall >> 10 << 4) | index, usable, 4)
    mining = economy.is_mining(units.order)
    at_named = mining & (units.target == obs.standing.mine)
    short = jnp.any(usable & (index == obs.standing.mine)) & (jnp.sum(at_named) < CREW)
    empty_handed = working & (units.order == GATHER) & ~at_named
    sent = (working & ~mining) | (short & _first(empty_handed, units.work))
    mine = jnp.where(short, obs.standing.mine, nearest)
    return _give(orders, sent & (mine != NONE), GATHER, mine)


def _targets(
    rules: Rules, obs: Observation, stance: Array, focus: Array, post: Array, working: Array
) -> Array:
    units = obs.units
    tower, posted = units.kind == TOWER, (stance == GUARD) & (post != NONE) & ~working
    radius2 = jnp.where(posted, POST_RADIUS2, SOLDIER_RADIUS2)
    radius2 = jnp.where(working, PEASANT_RADIUS2, jnp.where(tower, targets.TOWER_RADIUS2, radius2))
    urgent = jnp.where(stance == ASSAULT, 1 << focus, 0) | targets.INTRUDER
    urgent = jnp.where(stance == SIEGE, EVERY_BUILDING, urgent)
    urgent = jnp.where(stance == RAID, 1 << PEASANT, urgent)
    allowed = jnp.where(working, 1 << PEASANT, targets.EVERY_KIND)
    wishes = targets.Wishes(
        origin=jnp.where(posted, post, grid.cell_of(units.position)),
        radius2=radius2,
        allowed=jnp.where(stance == RETREAT, 0, allowed),
        urgent=jnp.where(working | tower, 0, urgent),
        roams=stance != GUARD,
    )
    from_home = grid.distance2(grid.cell_of(obs.enemies.position), places.home(obs))
    intruder = (from_home <= BASE_RADIUS2) & (obs.own_count[HALL] > 0)
    return targets.choose_targets(rules, units.kind, wishes, obs.enemies, intruder)


def _run_errand(obs: Observation, available: Array) -> Standing:
    """Picks a scout (a dragon, else a peasant), and ends the errand once done or the scout dead."""
    units, standing, slot = obs.units, obs.standing, jnp.arange(len(available))
    fit = available & ((units.kind == DRAGON) | (units.kind == PEASANT))
    choice = pick(jnp.where(units.kind == DRAGON, 0, 256) + slot, fit, 8)
    scout = places.known(standing.scout, choice)
    enemy_base = places.base(obs.enemies)
    near = grid.distance2(grid.cell_of(units.position), enemy_base) <= SCOUTED_RADIUS2
    enough_mines = jnp.sum(obs.mine_amount > 0) >= 2
    done = jnp.where(standing.errand == FIND_MINES, enough_mines, (enemy_base != NONE) & near)
    goes_on = jnp.any((slot == scout) & available & ~done) & (standing.errand != NO_ERRAND)
    return standing._replace(
        errand=jnp.where(goes_on, standing.errand, NO_ERRAND), scout=jnp.where(goes_on, scout, NONE)
    )


def _frontier(obs: Observation, standing: Standing, scouting: Array, marching: Array) -> Array:
    """Where the scout goes next, and with it any attackers that know of nothing to attack."""
    order = jnp.where(scouting, 0, 256) + jnp.arange(len(scouting))
    leader = pick((order << 10) | grid.cell_of(obs.units.position), scouting | marching, 10)
    for_enemy = standing.errand != FIND_MINES
    unexplored = places.next_to_explore(obs, leader, for_enemy)
    on_rings = jnp.where(standing.errand == SWEEP, places.next_on_rings(obs), NONE)
    unexplored = places.known(on_rings, unexplored)
    return places.known(jnp.where(for_enemy, places.base(obs.enemies), NONE), unexplored)


def _spend(
    rules: Rules, obs: Observation, orders: Orders, available: Array
) -> tuple[Orders, Array]:
    """Starts up to one peasant, one building and one soldier, in that order of priority.

    Soldiers wait while a building that can be started is being saved for.
    """
    units, standing, money = obs.units, obs.standing, obs.money
    total = obs.own_count + obs.making
    room = jnp.sum(total) < len(units.kind)
    idle = units.order == IDLE

    hall = idle & (units.kind == HALL)
    hires = room & (total[PEASANT] < standing.peasants) & (money >= rules.cost[PEASANT])
    hires &= hall.any()
    orders = _give(orders, _first(hires & hall), TRAIN, PEASANT)
    money -= hires * rules.cost[PEASANT]

    site = places.free_site(obs, standing.site)
    builders = available & (units.kind == PEASANT)
    wanted = room & (standing.build != EMPTY) & (site != NONE) & builders.any()
    price = lookup(rules.cost, standing.build)
    builds = wanted & (money >= price)
    walk = grid.distance2(grid.cell_of(units.position), site)
    orders = _give(orders, _first(builds & builders, walk), BUILD, standing.build, site)
    money -= wanted * price

    maker = idle & (units.kind == lookup(jnp.array([*MAKER[:TOWER]]), standing.train))
    trains = room & (standing.train != EMPTY) & (money >= lookup(rules.cost, standing.train))
    trains &= lookup(total, standing.train) < standing.quota
    orders = _give(orders, _first(trains & maker), TRAIN, standing.train)
    return orders, builds | (site == NONE)
