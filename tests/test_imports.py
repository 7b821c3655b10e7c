"""Imports run one way, and stay on the public side of JAX and mctx."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MAY_IMPORT = {
    "jaxrts/game": {"game"},
    "jaxrts/htn": {"htn"},
    "nets": {"game", "htn", "nets"},
    "search": {"htn", "search"},
    "jaxrts/view": {"game", "htn", "view"},
    "train": {"game", "htn", "nets", "search", "view", "train"},
    "jaxrts/adapters": {"game", "htn", "nets", "search", "view", "train", "adapters"},
    "jaxrts/cli": {"game", "htn", "nets", "search", "view", "train", "cli"},
}
LAYERS = {Path(folder).name for folder in MAY_IMPORT}


def imports(folder):
    paths = list((ROOT / folder).rglob("*.py"))
    assert paths
    for path in paths:
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((path, alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, path
                yield from ((path, [*node.module.split("."), alias.name]) for alias in node.names)


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_imports_run_one_way_and_are_public(folder):
    for path, (package, *rest) in imports(folder):
        if package == "jaxrts" and rest and rest[0] in LAYERS:
            assert rest[0] in MAY_IMPORT[folder], path
        if package in ("jax", "mctx"):
            assert not any(part.startswith("_") for part in rest), path


def run(code):
    subprocess.run([sys.executable, "-c", code], check=True)


def test_search_loads_neither_flax_nor_the_game():
    run("import sys, jaxrts.search; assert not {'flax', 'jaxrts.game'} & set(sys.modules)")


def test_help_does_not_load_jax():
    run("import sys, jaxrts.cli; jaxrts.cli.main(['--help']); assert 'jax' not in sys.modules")


def test_importing_the_library_changes_no_setting_and_starts_no_backend():
    run(
        "import jax, flax, optax, mctx; before = dict(jax.config.values)\n"
        "import jaxrts.train.loop, jaxrts.train.roster\n"
        "assert dict(jax.config.values) == before\n"
        "jax.config.update('jax_num_cpu_devices', 3); assert jax.device_count() == 3"
    )
