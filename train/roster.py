"""Agents by name, as the command line and the adapters take them."""

import importlib
import sys
from pathlib import Path

from jaxrts.errors import InputError
from jaxrts.game import KINDS, Game, bots
from jaxrts.game.rules import EMPTY
from jaxrts.train.agents import Agent, bot, random_agent


def load_agent(name: str, game: Game) -> Agent:
    """`random`, `bot:LEVEL[:ARMY]` or `py:MODULE:FACTORY`."""
    prefix, _, rest = name.partition(":")
    if name.lower() == "random":
        return random_agent(game)
    if prefix.lower() == "bot":
        return _bot(rest.lower(), game)
    if prefix.lower() == "py":
        return _imported(rest, game)
    raise InputError(f"unknown agent {name!r}")


def _bot(name: str, game: Game) -> Agent:
    level, _, army = name.partition(":")
    armies = [KINDS[kind] for kind in bots.ARMIES]
    if level not in bots.LEVELS:
        raise InputError(f"unknown bot {level!r}: choose from {', '.join(bots.LEVELS)}")
    if army and army not in armies:
        raise InputError(f"unknown army {army!r}: choose from {', '.join(armies)}")
    return bot(game, bots.LEVELS.index(level), KINDS.index(army) if army else EMPTY)


def _imported(name: str, game: Game) -> Agent:
    """Calls `FACTORY(game)`. The module may lie in the working folder."""
    module_name, _, factory_name = name.partition(":")
    if not module_name or not factory_name or module_name.startswith("."):
        raise InputError(f"py:{name} is not of the form py:MODULE:FACTORY")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        factory = getattr(importlib.import_module(module_name), factory_name, None)
    except ModuleNotFoundError as error:
        raise InputError(f"py:{name}: {error}") from error
    if not callable(factory):
        raise InputError(f"py:{name}: {module_name} has no function {factory_name!r}")
    agent = factory(game)
    if not isinstance(agent, Agent):
        raise InputError(f"py:{name} returned a {type(agent).__name__}, not a jaxrts.train.Agent")
    return agent
