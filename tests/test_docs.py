"""The manual's examples run."""

import re
from pathlib import Path

import pytest

from jaxrts.game.planning import MiniRTS
from jaxrts.htn import Vocabulary, parse_domain
from jaxrts.train.experiments.sweep.spec import read_sweep

ROOT = Path(__file__).parents[1]


def block(page, language):
    return re.search(f"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S)[1]


@pytest.mark.slow
def test_the_readme_searches_a_batch(capsys):
    exec(block("README.md", "python"), {})
    assert len(capsys.readouterr().out.splitlines()) == 5


def test_the_example_domain_compiles():
    vocabulary = Vocabulary.of(MiniRTS)
    counts = parse_domain(block("docs/domains.md", "toml"), vocabulary).counts()
    assert counts == {"tasks": 2, "methods": 4, "operators": 4, "instructions": 4}


def test_the_example_sweep_reads(tmp_path):
    (tmp_path / "s.toml").write_text(block("docs/experiments.md", "toml"))
    assert len(read_sweep(tmp_path / "s.toml").members()) == 12
