"""Hand-built positions for tests. Every board has one shape, so all share their compilations."""

import jax
import numpy as np

from jaxrts.game import ACTIONS, Command, Game, Orders, grid, standard_rules
from jaxrts.game.commands import parameter_names
from jaxrts.game.maps import Layout, stack_layouts
from jaxrts.game.rules import EMPTY, NO_VICTORY

SLOTS, RECTANGLES = 16, 256
PARAMETERS = parameter_names(SLOTS)

_init, _step, _observe = jax.jit(Game.init_on), jax.jit(Game.step), jax.jit(Game.observe)
_order_masks, _command_masks = jax.jit(Game.order_masks), jax.jit(Game.command_masks)


def cell(x, y):
    return y * grid.SIZE + x


def to_numpy(tree):
    return jax.tree.map(np.array, tree)


def assert_same(a, b):
    for (path, x), y in zip(jax.tree.leaves_with_path(a), jax.tree.leaves(b), strict=True):
        np.testing.assert_array_equal(x, y, jax.tree_util.keystr(path))


class Board:
    """A game in progress. Sides are lists of (kind, x, y), in slot order; mines (x, y, amount).

    Keywords override rules. Nobody can win unless `victory` is given. `state` is writable.
    """

    def __init__(self, a, b=(), mines=(), money=(0, 0), land=None, **rules):
        land = np.ones((32, 32), bool) if land is None else land
        sides = [[*side, *[(EMPTY, 0, 0)] * (SLOTS - len(side))] for side in (a, b)]
        maps = stack_layouts([Layout(land, sides, mines, money)])
        moves = np.resize(maps.paths.moves, (RECTANGLES, grid.CELLS))
        assert len(maps.paths.moves) <= RECTANGLES
        standard = standard_rules()._asdict()
        rules = {"victory": NO_VICTORY, **rules}
        rules = {name: np.asarray(value, standard[name].dtype) for name, value in rules.items()}
        maps = maps._replace(paths=maps.paths._replace(moves=moves))
        self.game = Game(standard_rules()._replace(**rules), maps, SLOTS)
        self.state = to_numpy(_init(self.game, 0))
        self._orders = np.zeros((3, 2, SLOTS), np.int32)

    def order(self, player, slot, order, target=0, at=(0, 0)):
        """Queues a per-unit order for the next decision."""
        self._orders[:, player, slot] = order, target, cell(*at)
        return self

    def run(self, ticks=50):
        """Plays with per-unit orders: the queued ones, and then none."""
        for _ in range(ticks // self.game.decision_ticks):
            self.state = to_numpy(_step(self.game, self.state, Orders(*self._orders)))
            self._orders = np.zeros_like(self._orders)
        return self

    def command(self, action="continue", parameter="default", ticks=50):
        """Plays through the command layer: one command of player 0's, and then "continue"."""
        first = np.array([[ACTIONS.index(action), 0], [PARAMETERS.index(parameter), 0]], np.int32)
        for decision in range(ticks // self.game.decision_ticks):
            commands = Command(*(first * (decision == 0)).astype(np.int32))
            self.state = to_numpy(_step(self.game, self.state, commands))
        return self

    def obs(self, player=0):
        return to_numpy(_observe(self.game, self.state, player))

    def order_masks(self, player=0):
        return to_numpy(_order_masks(self.game, self.obs(player)))

    def legal_commands(self, player=0):
        """The names of the legal actions, each with the names of its legal parameters."""
        actions, parameters = to_numpy(_command_masks(self.game, self.obs(player)))
        return {
            ACTIONS[action]: [PARAMETERS[p] for p in np.flatnonzero(parameters[action])]
            for action in np.flatnonzero(actions)
        }

    @property
    def units(self):
        return self.state.units

    def xy(self, player, slot):
        return np.array(grid.fine_xy(self.units.position[player, slot])) / grid.FINE - 0.5

    def slots(self, player, kind):
        return np.flatnonzero(self.units.kind[player] == kind).tolist()
