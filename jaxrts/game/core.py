"""The game as users hold it: rules, maps and sizes, with pure `init`, `step` and `observe`."""

import dataclasses

import jax
import jax.numpy as jnp
from jax import Array

from jaxrts.arrays import select, stack, static
from jaxrts.game import commands, economy, engine, fog
from jaxrts.game.commands import Command
from jaxrts.game.dispatch import dispatch
from jaxrts.game.maps import Maps
from jaxrts.game.orders import OrderMasks, order_masks, vet_orders
from jaxrts.game.rules import EMPTY, Rules
from jaxrts.game.state import UNSEEN, Knowledge, Observation, Orders, Standing, State, Units

# One player's move: a command, a whole set of standing commands, or per-unit orders.
Action = Command | Standing | Orders


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Game:
    """A pytree: pass it to jitted functions as an argument. Methods handle one game; vmap them."""

    rules: Rules
    maps: Maps
    slots: int = static(32)
    step_ticks: int = static(10)
    decision_ticks: int = static(50)

    @jax.jit
    def init(self, key: Array) -> State:
        """A new game on a map drawn from the bank."""
        return self.init_on(jax.random.randint(key, (), 0, len(self.maps.land)))

    def init_on(self, terrain: Array | int) -> State:
        return engine.begin(self.rules, self.maps, self.slots, jnp.asarray(terrain, jnp.int32))

    def observe(self, state: State, player: Array | int) -> Observation:
        units, money, known, standing, expected = jax.tree.map(
            lambda leaf: leaf[player],
            (state.units, state.money, state.knowledge, state.standing, state.expected),
        )
        return self._observe(state, units, money, known, standing, expected)

    @jax.jit
    def observe_both(self, state: State) -> Observation:
        """Both players' observations, on a leading axis."""
        return jax.vmap(self._observe, (None, 0, 0, 0, 0, 0))(
            state, state.units, state.money, state.knowledge, state.standing, state.expected
        )

    def step(self, state: State, actions: Action | tuple[Action, Action]) -> State:
        """Plays one decision. A finished game stays as it is.

        `actions` is one action with a leading axis of 2, or a pair, whose types may differ.
        Whatever is illegal is dropped.
        """
        if isinstance(actions, Action):
            resolved = jax.vmap(self.resolve)(self.observe_both(state), actions)
        else:
            resolved = stack(*(self.resolve(self.observe(state, p), actions[p]) for p in range(2)))
        return self.advance(state, *resolved)

    @jax.jit
    def resolve(self, obs: Observation, action: Action) -> tuple[Orders, Standing]:
        """One player's action as legal orders, and its standing commands afterwards."""
        if isinstance(action, Orders):
            return vet_orders(self.rules, obs, action), obs.standing
        standing = commands.apply_command(obs, action) if isinstance(action, Command) else action
        return dispatch(self.rules, obs._replace(standing=standing))

    @jax.jit
    def advance(self, state: State, orders: Orders, standing: Standing) -> State:
        """`step`, for what `resolve` gave for both players."""
        steps = self.decision_ticks // self.step_ticks
        after = engine.advance(
            self.rules, self.maps, state._replace(standing=standing), orders, self.step_ticks, steps
        )
        return select(state.done, state, after)

    def order_masks(self, obs: Observation) -> OrderMasks:
        return order_masks(self.rules, obs)

    def command_masks(self, obs: Observation) -> tuple[Array, Array]:
        """True where legal: actions [A], and each action's parameters [A, P]."""
        actions = jnp.arange(len(commands.ACTIONS))
        parameters = jax.vmap(commands.legal_parameters, (None, 0))(obs, actions)
        return commands.legal_actions(obs), parameters

    def _observe(
        self,
        state: State,
        units: Units,
        money: Array,
        known: Knowledge,
        standing: Standing,
        expected: Array,
    ) -> Observation:
        made = jnp.where(economy.is_making(units.order), units.target, EMPTY)
        return Observation(
            units=units,
            money=money,
            standing=standing,
            enemies=fog.attackable(known.enemies),
            own_count=fog.count_kinds(units.kind),
            making=fog.count_kinds(made),
            enemy_count=fog.count_kinds(known.enemies.kind),
            destroyed=known.destroyed,
            mine_cell=jnp.where(known.mines == UNSEEN, 0, state.mine_cell),
            mine_amount=known.mines,
            explored=known.explored,
            expected=expected,
            land=self.maps.land[state.terrain],
            extent=self.maps.extent[state.terrain],
            terrain=state.terrain,
            tick=state.tick,
        )
