from pathlib import Path

import jax
import pytest

jax.config.update("jax_compilation_cache_dir", str(Path(__file__).parents[1] / ".cache" / "jax"))
jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.2)


@pytest.fixture(scope="session")
def game():
    """The standard game on a small bank of maps. Use it where you can: shapes are shared."""
    from jaxrts.game import Game, standard_rules
    from jaxrts.game.generate import generate_maps

    return Game(standard_rules(), generate_maps(8, "eval"))
