import contextlib
import copy
import cProfile
import json
import math
import pstats
import random
import re
import tomllib

import chex
import jax
import pytest

from jaxrts.errors import InputError
from jaxrts.game.planning import MiniRTS
from jaxrts.htn import Vocabulary, builtin_text, load_domain, parse_domain

GAME = Vocabulary.of(MiniRTS)


def edited(old, new):
    assert old in builtin_text()
    return parse_domain(builtin_text().replace(old, new, 1), GAME, "mine.toml")


def test_the_built_in_domain_covers_the_game():
    names = load_domain(GAME).names
    named = names.tasks[: names.named]
    wanted = {"mine", "expand", "build(stable)", "train(catapult)", "counter(dragon)", "defend"}
    assert wanted | {"scout", "raid", "siege", "retreat"} <= set(named)
    assert sum(len(ways) for ways in names.ways[: names.named]) / len(named) > 2.8


def test_many_sentences_name_one_grounded_task():
    domain = load_domain(GAME)
    for sentence in "kill their guard tower", "counter the guard tower":
        task = domain.sentence_task[domain.names.sentences.index(sentence)]
        assert domain.names.tasks[task] == "counter(guard_tower)"


def test_changing_a_number_changes_no_shape():
    before, after = load_domain(GAME), edited('"ore < 300"', '"ore < 1"')
    assert jax.tree.structure(before) == jax.tree.structure(after)
    chex.assert_trees_all_equal_shapes_and_dtypes(before, after)
    assert (before.conditions.forms.constant != after.conditions.forms.constant).sum() == 1


def test_a_file_saved_on_windows_in_capitals_reads_the_same(tmp_path):
    path = tmp_path / "domain.toml"
    path.write_bytes(builtin_text().upper().replace("\n", "\r\n\r\n").encode("utf-8-sig"))
    chex.assert_trees_all_equal(load_domain(GAME, path), load_domain(GAME))


def test_a_python_keyword_is_a_name_like_any_other():
    text = """
    operator.pass.action = "continue"
    task.return = { sentences = ["wait"], method.in.do = ["pass"] }
    """
    domain = parse_domain(text, GAME)
    assert domain.names.tasks == ("return", "pass") and domain.action.tolist() == [-1, 0]


JUNK = [
    *"()[]{}-+*/,=<>!.#'\"\\é\0\n 1x", "/ 0 +", "not ", " and ", "1e999", "1e29 * ", "9" * 400,
    "0x" + "f" * 280, "(" * 140, "-" * 280, "1if ", "lambda: ", "own(", "maker(", "{u}", "1j",
]  # fmt: skip
VALUES = [0, -1, 1e29, 10**400, math.nan, True, "", "x", [], [[]], [""], {}, {"": {}}, [{}]]


def as_toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(k)} = {as_toml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(as_toml, value))}]"
    return json.dumps(value).lower()


def as_file(data):
    return "\n".join(f"{json.dumps(key)} = {as_toml(value)}" for key, value in data.items())


def slots(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from slots(node[key])


def damaged(seed):
    """The built-in file with junk in its text, words swapped, or parts moved and replaced."""
    draw, text = random.Random(seed), builtin_text()
    if seed % 3 == 2:
        data = tomllib.loads(text)
        for _ in range(draw.randint(1, 2)):
            (node, key), (other, its) = draw.sample(list(slots(data)), 2)
            node[key] = copy.deepcopy(draw.choice([other[its], draw.choice(VALUES)]))
            if draw.random() < 0.2:
                del node[key]
        return as_file(data)
    for _ in range(draw.randint(1, 2)):
        words = list(re.finditer(r'(?<=["(\[.])\w+|(?<= )(\d+|[<>=+-]?=)(?= \w|")', text))
        word, other = draw.sample(words, 2)
        end = word.end() if seed % 3 else word.start() + draw.randint(0, 3)
        text = text[: word.start()] + (other[0] if seed % 3 else draw.choice(JUNK)) + text[end:]
    return text


def fuzz(seeds):
    """Anything but a domain or a short InputError that names the file is a failure."""
    refused = 0
    for seed in seeds:
        try:
            parse_domain(damaged(seed), GAME, "mine.toml")
        except InputError as error:
            refused += 1
            assert re.match(r"mine.toml(:\d+)?: ", str(error)) and len(str(error)) < 10_000, seed
    return refused


@pytest.mark.filterwarnings("error")
def test_damaged_files_give_only_clean_errors():
    assert 200 < fuzz(range(450)) < 440


def multiplied(times):
    """The built-in domain with `times` copies of every task and operator, each under new names."""
    data = tomllib.loads(builtin_text())
    heads = re.compile(rf"^({'|'.join([*data['task'], *data['operator']])})\b")
    whole = data | {"task": {}, "operator": {}}
    for n in range(times):
        part = copy.deepcopy(data)
        for task in part["task"].values():
            task["sentences"] = [f"{sentence} {n}" for sentence in task.get("sentences", [])]
            for method in task["method"].values():
                method["do"] = [heads.sub(rf"\1_{n}", step) for step in method["do"]]
        for kind in "task", "operator":
            whole[kind] |= {f"{name}_{n}": section for name, section in part[kind].items()}
    return as_file(whole)


@pytest.mark.parametrize("mistake", [False, True])
def test_the_work_stays_linear_at_ten_times_the_size(mistake):
    def calls(times):
        text, profile = multiplied(times), cProfile.Profile()
        if mistake:
            text = text.replace(f'["hire_{times - 1}"]', '["hier"]')
        with profile, pytest.raises(InputError) if mistake else contextlib.nullcontext():
            assert parse_domain(text, GAME).counts()["tasks"] == times * tasks
        return pstats.Stats(profile).total_calls

    tasks = load_domain(GAME).counts()["tasks"]
    assert calls(10) < 11 * calls(1)


def test_a_domain_past_the_grounded_size_is_refused_before_it_is_grounded():
    parameters = ", ".join(f'p{i} = "soldier"' for i in range(20))
    with pytest.raises(InputError, match="more than 20,000 tasks"):
        edited("[task.carry_on]", f"[task.carry_on]\nparameters = {{ {parameters} }}")
