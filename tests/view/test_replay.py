"""Recordings, and the files and pictures that are made from them."""

import dataclasses
import io
import json

import jax
import numpy as np
import pytest
from board import Board
from PIL import Image, ImageColor
from rich.console import Console

from jaxrts import InputError, load_agent, match, view
from jaxrts.cli import main
from jaxrts.game import ACTIONS, commands
from jaxrts.game.rules import BARRACK, CAVALRY, EMPTY, HALL, PEASANT, SPEARMAN
from jaxrts.train.explain import plan_at
from jaxrts.train.players import planning_agent
from jaxrts.train.recorder import load_recording, record, save_recording
from jaxrts.view import sights, style
from jaxrts.view.steps import describe_steps
from jaxrts.view.terminal import plan_tree


def assert_same_games(game, a, b, indices, **options):
    result = match(game, a, b, seed=3, **options)
    recordings = [record(game, a, b, 3, index) for index in indices]
    expected = [(result.outcome[index], result.ticks[index]) for index in indices]
    assert [(recording.outcome, recording.ticks) for recording in recordings] == expected
    return recordings


@pytest.mark.slow
def test_a_replay_is_the_game_that_the_match_played(game):
    agents = load_agent("bot:medium", game), load_agent("bot:strong", game)
    assert_same_games(game, *agents, (0, 23), games=24, batch=8)


@pytest.mark.slow
def test_so_is_a_searched_one(game, planner):
    agents = load_agent("random", game), planning_agent(planner)
    for recording in assert_same_games(game, *agents, range(4), games=4, batch=2):
        assert {moment.side for moment in recording.moments} == {1}


def test_plan_gives_the_replays_moment(game, planner, recording):
    bot = load_agent("bot:medium", game)
    assert plan_at(game, planner, bot, 2, 1499, index=1) == recording.moments[2]
    with pytest.raises(InputError, match=f"over by tick {recording.ticks}"):
        plan_at(game, planner, bot, 2, 10**9, index=1)


def test_the_trees_are_the_domains_and_their_names_stay_text(recording):
    moment = recording.moments[0]
    trees = {c.task: [(d, n.name, n.method) for d, n in c.tree.walk()] for c in moment.candidates}
    nested = [(0, "arm", "at_once"), (1, "have", "new"), (2, "house", None), (1, "recruit", None)]
    assert trees["arm"] == nested
    console = Console(file=io.StringIO(), width=200)
    console.print(plan_tree(moment))
    assert "grow: <b id=injected>[red]" in console.file.getvalue()
    assert console.file.getvalue().count("<- chosen") == 1


def test_a_side_sees_the_enemies_in_its_sight_and_no_others(recording):
    met = 0
    for frame in recording.frames:
        for own, other in frame.sights, frame.sights[::-1]:
            cells = {e[1:4]: (e.x + 0.5, e.y + 0.5) for e in other.units}
            # Rounding leaves it open which cell an entity on a border is in.
            clear = {e: xy for e, xy in cells.items() if all(n % 1 > 0.005 for n in xy)}
            in_sight = {e for e, (x, y) in clear.items() if own.visible[int(y)] >> int(x) & 1}
            assert {e[1:4] for e in own.enemies if e.in_sight} - (cells.keys() - clear) == in_sight
            met += len(in_sight)
    assert met


def test_a_sight_does_not_tell_which_slots_the_enemies_have(game):
    """A high slot would mean a large army. Each is still followed while others come and go."""
    obs = jax.device_get(
        Board(
            [(HALL, 4, 4), (SPEARMAN, 12, 10)],
            [(HALL, 28, 28), (CAVALRY, 14, 11), (CAVALRY, 14, 11), (PEASANT, 13, 9)],
            mines=[(2, 7, 100)],
        ).obs()
    )
    kind, random = obs.enemies.kind, np.random.default_rng(0)
    cavalry, peasant = (np.where(kind == gone, EMPTY, kind) for gone in (PEASANT, CAVALRY))

    def watch(slots):
        numbers, seen = None, []
        for kinds in cavalry, kind, peasant, cavalry:
            enemies = jax.tree.map(lambda leaf: leaf[slots], obs.enemies._replace(kind=kinds))
            numbers = sights.renumber(enemies, numbers)
            seen.append(sights.sight(game.rules, obs._replace(enemies=enemies), numbers))
        return seen

    usual = watch(np.arange(len(kind)))
    assert all(watch(random.permutation(len(kind))) == usual for _ in range(5))
    numbers = [{e.number: e.kind for e in sight.enemies} for sight in usual]
    pair = {0: CAVALRY, 1: CAVALRY}
    assert numbers == [pair, pair | {2: PEASANT}, {2: PEASANT}, pair]


def test_steps_point_at_their_parameters():
    board = Board(
        [(HALL, 4, 4), (PEASANT, 5, 5), (SPEARMAN, 12, 10)], [(HALL, 28, 28), (CAVALRY, 17, 11)],
        mines=[(2, 7, 100)],
    )  # fmt: skip
    course = [
        ("gather", "mine 0"), ("continue", "default"), ("build(barrack)", "front"),
        ("train(spearman)", "default"), ("attack(army)", "enemy 1"),
    ]  # fmt: skip
    obs = jax.device_get(board.obs())
    names = commands.parameter_names(len(obs.units.kind))
    indices = np.array([(ACTIONS.index(action), names.index(name)) for action, name in course])
    mine, nothing, build, train, attack = describe_steps(obs, *indices.T)
    assert nothing is None and obs.own_count[BARRACK] == 0
    assert [(step.number, step.text, step.at) for step in (mine, build, train, attack)] == [
        (1, "gather -> the mine at (2, 7)", (2, 7)),
        (2, "build(barrack) -> front", (7, 7)),
        (3, "train(spearman)", (7, 7)),
        (4, "attack(army) -> cavalry", (17, 11)),
    ]
    assert build.badge != train.badge and attack.arrow


def test_a_page_of_6000_ticks_is_under_a_megabyte_with_every_slot_in_use(recording):
    random, frame = np.random.default_rng(0), recording.frames[0]

    def crowd():
        rows = (random.random((32, 4)) * [31, 31, 2, 2]).round(2).tolist()
        first = frame.sights[0].units[0]
        return [first._replace(x=x, y=y, dx=dx, dy=dy, aim=(y, x)) for x, y, dx, dy in rows]

    def full(sight):
        return sight.model_copy(update={"units": crowd(), "enemies": crowd()})

    frames = [
        frame.model_copy(update={"tick": tick, "sights": tuple(map(full, frame.sights))})
        for tick in range(0, 6001, 50)
    ]
    assert len(view.page(recording.model_copy(update={"frames": frames})).encode()) < 1_000_000


def has(image, colour):
    """Whether the map holds this colour."""
    side = image.width * 512 // 880
    pixels = np.asarray(image.convert("RGB"), int)[:side, :side]
    return (abs(pixels - ImageColor.getrgb(colour)).max(-1) < 12).any()


def test_pictures_keep_to_the_fog(recording):
    for fog, halls in (None, [True, True]), (0, [True, False]), (1, [False, True]):
        image = Image.open(io.BytesIO(view.picture(recording, 0, fog)))
        assert image.size == (1760, 1080)
        assert [has(image, dark) for _, dark in style.SIDES[:2]] == halls


def test_a_stored_recording_gives_the_same_files(recording, tmp_path, capsys):
    stored = tmp_path / "stored.JSON"
    save_recording(recording, stored)
    stored.write_bytes(json.dumps(json.loads(stored.read_bytes()), indent=1).encode("utf-8-sig"))
    assert load_recording(stored) == recording
    outs = [word for name in ("g.html", "g.gif", "g.png") for word in ("--out", tmp_path / name)]
    main([str(word) for word in ("replay", stored, *outs, "--tick", 500, "--until", 600, "--json")])
    assert json.loads(capsys.readouterr().out)["ticks"] == recording.ticks
    assert (tmp_path / "g.html").read_text("utf-8") == view.page(recording, 500)
    assert (tmp_path / "g.png").read_bytes() == view.picture(recording, 500)
    with Image.open(tmp_path / "g.gif") as animation:
        assert animation.n_frames == 5 and all(has(animation, dark) for _, dark in style.SIDES)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("random", "give two agents"),
        ("random random --out g.mp4", "must end in .html or"),
        ("random random --out nowhere/g.html", "there is no folder"),
        ("random random --game -1 --scenario few.toml", "game must be"),
        ("random random --evaluation . --seed 1", "sets the seed"),
        ("random random --evaluation .", "not a run folder"),
        ("g.json --seed 1", "do not apply"),
        ("g.json --tick 99999 --out g.png", "outside the game"),
        ("g.json --tick 100 --until 50 --out g.gif", "before its start"),
        ("later.json", "reads format 1, not 2"),
        ("empty.json", "frames"),
        ("deep.json", "recursion"),
    ],
)
def test_bad_input_is_refused(words, message, recording, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    short = recording.model_copy(update={"frames": recording.frames[:3]})
    for name, change in ("g", {}), ("later", {"format": 2}), ("empty", {"frames": []}):
        (tmp_path / f"{name}.json").write_text(short.model_copy(update=change).model_dump_json())
    (tmp_path / "few.toml").write_text("terrains = 8")
    (tmp_path / "deep.json").write_text("[" * 10**6)
    with pytest.raises(SystemExit) as stop:
        main(["replay", *words.split()])
    assert stop.value.code == 2 and message in capsys.readouterr().err
    assert len(list(tmp_path.iterdir())) == 5


def test_a_state_shows_itself_on_its_own_map(game):
    def shown(state):
        return Image.open(io.BytesIO(state._repr_png_())).tobytes()

    maps = jax.tree.map(np.asarray, game.maps)
    other = dataclasses.replace(game, maps=maps._replace(**{
        name: getattr(maps, name)[::-1] for name in maps._fields if name != "paths"
    }))  # fmt: skip
    states = [jax.jit(type(one).init_on)(one, 0) for one in (game, other)]
    assert shown(states[0]) == view.show(game, states[0]).tobytes() != shown(states[1])
    assert shown(states[1]) == view.show(other, states[1]).tobytes()
    assert jax.tree.map(lambda leaf: np.asarray(leaf)[None], states[0])._repr_png_() is None
