"""The report of the paper's experiments, with the paper's own figures beside ours."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from jaxrts.train.experiments.paper import published
from jaxrts.train.experiments.paper.findings import LABELS, Findings, claims
from jaxrts.train.experiments.paper.protocol import BOTS, LINES, SELECTIONS, SIGHTS
from jaxrts.train.experiments.paper.running import MARKER
from jaxrts.train.experiments.report import plots
from jaxrts.train.experiments.report.page import Page, Section, Table
from jaxrts.train.ratings import mean_interval


def of_paper(folder: Path) -> Page:
    f = Findings(folder / MARKER)
    about = (
        "The demonstrations are scripted. The paper's were human games, so its figures are shown"
        " for their pattern only: ours are on other data, and do not beat or lose to them."
        f" Figures are percentages over {len(f.seeds)} seeds and {f.protocol.match_games:,} games"
        " a cell and seed, with Student's 95% intervals over the seeds. Networks play alone, on"
        f" unseen maps, from both seats. Measured on {f.device}."
    )
    sections = [
        _claims(f),
        _demonstrations(f),
        _first(f),
        _line(f, "mcts", "Experiment 2: self-play with MCTS"),
        _line(f, "htn", "Experiment 3: self-play with the HTN and MCTS"),
        _line(f, "greedy", "Self-play with the HTN and no search"),
        _lines(f),
        _fog(f),
        _selection(f),
    ]
    return Page("The paper's experiments, on scripted demonstrations", about, sections)


def _figure(samples: np.ndarray, sign: str = "") -> str:
    mean, low, _ = mean_interval(samples)
    return f"{mean:{sign}.1f}" + ("" if np.isnan(low) else f" ± {mean - low:.1f}")


def _claims(f: Findings) -> Section:
    rows = [[text, verdict, _figure(difference, "+")] for text, verdict, difference in claims(f)]
    text = (
        "A claim is confirmed or reversed when its interval lies on one side of 0. Level means"
        " that wins are at least losses, averaged over the seeds. The difference is of wins less"
        " losses or of two shares of wins, and the least where a claim covers several."
    )
    return Section("The claims", text, Table("claims", ("Claim", "Verdict", "Difference"), rows))


def _demonstrations(f: Findings) -> Section:
    rows: list[list[Any]] = [
        ["The demonstrators", *(_figure(f.wins("demonstrators", bot)) for bot in BOTS), ""]
    ]
    sizes = f.protocol.sizes
    for size in sizes:
        name = f"demos-{size}"
        rival = "" if name == f.control else _figure(f.score(name, f.control))
        rows.append([f"Trained on {size:,}", *(_figure(f.wins(name, bot)) for bot in BOTS), rival])
    curves = {f"against {bot}": [f.score(f"demos-{n}", bot) for n in sizes] for bot in BOTS[1:]}
    curves["against the control"] = [f.score(f"demos-{n}", f.control) for n in sizes[:-1]]
    header = "Player", *(f"Wins against {bot}" for bot in BOTS), "Score against the control"
    return Section(
        "Strength against demonstrations",
        "A draw scores half.",
        Table("demonstrations", header, rows),
        plots.panels("scripted demonstration games", sizes, {"score, %": curves}, log=True),
    )


def _first(f: Findings) -> Section:
    flat = f"flat-{f.protocol.control}"
    matches = {
        "Initial network against the control": (f.initial, f.control, published.INITIAL),
        "The same with MCTS": (f"mcts:{f.initial}", f.control, published.INITIAL_WITH_MCTS),
        "Control against non-hierarchical": (f.control, flat, published.CONTROL_AGAINST_FLAT),
    }
    rows: list[list[str]] = []
    dots: list[Sequence[Any]] = []
    for label, (a, b, theirs) in matches.items():
        rows.append([label, *map(_figure, f.shares(a, b)), ", ".join(map(str, theirs))])
        dots.append((label, *mean_interval(f.wins(a, b))))
        dots.append(("in the paper", theirs[0], theirs[0], theirs[0]))
    header = "Match", "Wins", "Losses", "Draws", "Paper: wins, losses, draws"
    table, figure = Table("experiment1", header, rows), plots.intervals(dots, "wins, %")
    return Section("Experiment 1: MCTS on the initial network", "", table, figure)


def _line(f: Findings, line: str, title: str) -> Section:
    theirs: Sequence[float] = published.AGAINST_EQUAL_DATA.get(line, ())[: len(f.generations)]
    rows = []
    panels: dict[str, dict[str, list[np.ndarray]]] = {}
    for number in f.generations:
        rivals = {"initial": f.initial, "control": f.control, "equal data": f.equal_data(number)}
        row = [f"{number * f.protocol.games:,}"]
        for label, rival in rivals.items():
            shares = f.shares(f"{line}-{number}", rival)
            row += [_figure(shares[0]), f"{shares[1].mean():.1f}"]
            for name, share in zip(("wins", "losses", "draws"), shares, strict=True):
                panels.setdefault(f"against {label}, %", {}).setdefault(name, []).append(share)
        published_wins = [str(wins) for wins in theirs[number - 1 : number]] or [""] * bool(theirs)
        rows.append(row + published_wins)
    header = ["Games", *(h for label in rivals for h in (f"Wins against {label}", "Losses"))]
    if theirs:
        header.append("Paper: wins against equal data")
        panels["against equal data, %"]["the paper's wins"] = [np.array([x]) for x in theirs]
    games = [number * f.protocol.games for number in f.generations]
    text = "Each generation is trained afresh on the line's games so far."
    figure = plots.panels("self-play games", games, panels)
    return Section(title, text, Table(line, header, rows), figure)


def _lines(f: Findings) -> Section:
    last, size = f.generations[-1], f.protocol.games
    rows = []
    for line in LINES:
        level, theirs = f.level_at(line), published.LEVEL_AT_GENERATION.get(line)
        rows.append(
            [
                LABELS[line],
                f"{level * size:,}" if level else "not reached",
                f"{theirs * published.GAMES:,}" if theirs else "",
                "" if line == "htn" else _figure(f.score(f"htn-{last}", f"{line}-{last}")),
                *(f"{f.cpu_seconds(work, line):,.0f}" for work in ("play", "fit")),
            ]
        )
    header = (
        "Line",
        "Games to draw level with the control",
        "Paper",
        "The HTN line's score against it",
        "CPU-seconds of play",
        "Of training",
    )
    curves = {
        LABELS[line]: [f.score(f"{line}-{n}", f.control) for n in f.generations] for line in LINES
    }
    games = [number * size for number in f.generations]
    return Section(
        "The lines side by side",
        "MCTS and HTN have the same simulations. CPU time is a seed's mean, compiling included.",
        Table("lines", header, rows),
        plots.panels("self-play games", games, {"score against the control, %": curves}),
    )


def _fog(f: Findings) -> Section:
    last, rows = f.generations[-1], []
    for sight in SIGHTS:
        for line in "mcts", "htn":
            row = [str(sight), LABELS[line]]
            rivals = f.control, f.equal_data(last)
            for rival, theirs in zip(rivals, published.UNDER_FOG[line][sight], strict=True):
                wins, losses, _ = f.shares(f"{line}-{last}", rival, sight)
                row += [_figure(wins), f"{losses.mean():.1f}", str(theirs)]
            rows.append(row)
    header = ["Sight", "Line"]
    for rival in "control", "equal data":
        header += [f"Wins against {rival}", "Losses", "Paper: wins"]
    text = "The last generation. As in the paper, every network was trained at full sight."
    return Section("Experiment 4: fog", text, Table("experiment4", header, rows))


def _selection(f: Findings) -> Section:
    scores = {
        name: f.score(f"htn-{f.generations[-1]}-{name}", f.control) for name in ("all", *SELECTIONS)
    }
    rows = [
        [name, _figure(score), "" if name == "all" else _figure(score - scores["all"], "+")]
        for name, score in scores.items()
    ]
    header = "Selection", "Score against the control", "Difference from all"
    text = "Networks with a value head, trained on all of the HTN line's games."
    return Section("Choosing which samples to learn from", text, Table("selection", header, rows))
