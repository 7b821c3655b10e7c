"""The commands of docs/tutorial.md, in order. Matches are four games, and skip the look-ahead."""

import contextlib
import io
import json
import re
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pytest

import jaxrts
from jaxrts import compiling
from jaxrts.cli import main
from jaxrts.search import PlannerConfig
from jaxrts.train.watching import watch

PAGE = (Path(__file__).parents[1] / "docs" / "tutorial.md").read_text("utf-8")
SIZES = "--games 200 --planner.simulations 1"
SMALL = "--json --scenario few.toml --games 4 --planner.simulations 0"


def blocks(language):
    return re.findall(f"```{language}\n(.*?)```", PAGE, re.S)


LINES = [line for block in blocks("sh") for line in block.splitlines()]


def run(line):
    """What a line prints. jaxrts runs in this process, so that its compilations can be counted."""
    if not line.startswith("jaxrts "):
        return subprocess.check_output(line, shell=True, text=True)
    command, _, file = line.replace(SIZES, SMALL).partition(" > ")
    with contextlib.redirect_stdout(io.StringIO()) as output:
        main(shlex.split(command)[1:])
    if file:  # and the reader adds the tactic
        Path(file).write_text(f"{output.getvalue()}\n{blocks('toml')[0]}")
    return output.getvalue()


@pytest.fixture
def printed(tmp_path, monkeypatch):
    """The output of each command that plays no games."""
    monkeypatch.chdir(tmp_path)
    Path("few.toml").write_text("terrains = 8")
    return [run(line) for line in LINES if SIZES not in line]


def test_the_tactic_is_checked_and_drawn_as_the_page_shows(printed, capsys):
    (_, checked, tree, _), (message, drawn) = printed, blocks("text")
    assert "mine.toml compiles" in checked and tree == drawn and not capsys.readouterr().err
    text = Path("mine.toml").read_text()
    assert Path("bold.toml").read_text() != text
    Path("mine.toml").write_text(text.replace("field(spearman)", "field(spearmen)"))
    with pytest.raises(SystemExit, match="2"):
        run("jaxrts domain check mine.toml")
    assert re.sub(r"\d+", "", capsys.readouterr().err) == re.sub(r"\d+", "", message)


def test_plans_longer_than_a_period_are_announced_and_refused(printed, capsys):
    Path("long.toml").write_text(Path("mine.toml").read_text().replace("steps = 5", "steps = 6"))
    (warning,) = json.loads(run("jaxrts domain check long.toml --json"))["warnings"]
    assert "up to 6 steps" in warning and warning in capsys.readouterr().err
    with pytest.raises(SystemExit, match="2"):
        run("jaxrts match random htn,domain=long.toml --scenario few.toml")
    assert "leaves room for 5" in capsys.readouterr().err


@pytest.mark.parametrize(
    "command",
    [
        "match htn random --scenario few.toml",
        "arena htn random --scenario few.toml",
        "plan htn --scenario few.toml",
        "train --preset tiny --scenario few.toml",
        "reproduce --preset tiny",
        "domain tree scout",
        "domain stats --scenario few.toml",
        "bench search --scenario few.toml",
        "bench latency --scenario few.toml",
        "bench train --preset tiny",
    ],
)
def test_a_command_reads_the_domain_that_it_is_given(printed, command, capsys):
    Path("bad.toml").write_text(Path("mine.toml").read_text().replace("army < 2", "amry < 2"))
    with pytest.raises(SystemExit, match="2"):
        run(f"jaxrts {command} --domain bad.toml")
    assert re.search(r"bad.toml:\d+: task.brace.advice.when: unknown", capsys.readouterr().err)
    assert not Path("runs").exists()


@pytest.mark.slow
def test_the_matches_run_and_a_changed_number_compiles_nothing(printed):
    results, traces = [], []
    for line in (line for line in LINES if SIZES in line):
        before = compiling.TRACES.total()
        results.append(json.loads(run(line)))
        traces.append(compiling.TRACES.total() - before)
    assert [r["wins"] + r["losses"] + r["draws"] for r in results] == [4] * 5
    assert traces[1:] == [1, 0, 1, 0] and results[3]["ticks"] != results[4]["ticks"]
    mine, bold = (result["tasks"][-1] for result in results[1:3])
    assert mine["task"] == "brace" and bold["games"] == 4 and bold["won"] == results[2]["wins"]
    assert mine["chosen"] < bold["chosen"]
    tower = next(e for e in results[2]["effects"] if e["fact"] == "own(guard_tower)")
    assert tower["promised"] == 1 and tower["next_step"] > 0.5

    game = jaxrts.make("few.toml", split="eval")
    planner = jaxrts.load_planner("htn", game, PlannerConfig(simulations=0, guesses=4), "bold.toml")
    rush, seen = jaxrts.load_agent("bot:rush", game), []
    watched = watch(game, planner, rush, 4, 0, lambda record, _: seen.append(record.facts))
    low, high = np.transpose([planner.env.fact_ranges[name] for name in planner.env.fact_names])
    assert all(((low <= facts) & (facts <= high)).all() for facts in seen) and len(seen) == 4
    agent = jaxrts.load_agent("htn", game, planner.config, "bold.toml")
    assert jaxrts.match(game, agent, rush, 4).summary() == watched.summary()
