import random
import re

import chex
import jax
import pytest

from jaxrts.errors import InputError
from jaxrts.game.planning import MiniRTS
from jaxrts.htn import Vocabulary, builtin_text, load_domain, parse_domain

GAME = Vocabulary(MiniRTS.fact_names, MiniRTS.action_names)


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
    before, after = load_domain(GAME), edited('"ore < 300"', '"ore < 0"')
    assert jax.tree.structure(before) == jax.tree.structure(after)
    chex.assert_trees_all_equal_shapes_and_dtypes(before, after)
    assert (before.conditions.forms.constant != after.conditions.forms.constant).sum() == 1


def test_a_file_saved_on_windows_in_capitals_reads_the_same(tmp_path):
    path = tmp_path / "domain.toml"
    path.write_bytes(builtin_text().upper().replace("\n", "\r\n\r\n").encode("utf-8-sig"))
    chex.assert_trees_all_equal(load_domain(GAME, path), load_domain(GAME))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"hiring < 5"', '"hirng < 5"', "upkeep: method.replace: when: unknown fact 'hirng'; did"),
        ('do = ["hire"]', 'do = ["hier"]', "unknown task 'hier'; did you mean 'hire'"),
        ('"construct(b)"', '"construct(b, b)"', "unknown task 'construct(barrack, barrack)'"),
        ('action = "scout"', 'action = "fly"', "operator.send_scout: unknown action 'fly'"),
        ('"hiring < 5"', '"hiring * ore < 5"', "multiplied or divided by a number"),
        ('"hiring < 5"', '"hiring"', "one comparison"),
        ('"hiring < 5"', "\"__import__('os').getcwd() < 5\"", "expected a name"),
        ('"crowd = 0"', '"crowd = 0", "crowd += 1"', "set twice"),
        ('catapult = "workshop"', "", "table 'maker' has no entry 'catapult'"),
        ('"keep going"', '"attack"', "names both carry_on and attack"),
        ("method.as_before", "methd.as_before", "task.carry_on.method: Field required"),
        ("format = 1", "format = 2", "format"),
        ("cost = 30", 'cost = "1e999"', "too large"),
        ("[limits]", "[limits", "not valid TOML"),
    ],
)
def test_a_mistake_is_named_with_its_place(old, new, message):
    with pytest.raises(InputError, match=f"mine.toml: .*{re.escape(message)}"):
        edited(old, new)


def test_damaged_files_give_only_clean_errors():
    draw, text, refused = random.Random(0), builtin_text(), 0
    for _ in range(150):
        place = draw.choice([m.start() for m in re.finditer(r'(?<=["( ])[a-z0-9]', text)])
        junk = draw.choice(["(", ")", "-", "1", "/ 0 +", "not ", ",", "=", "{", "é", "9" * 400])
        try:
            parse_domain(text[:place] + junk + text[place + draw.randint(0, 3) :], GAME)
        except InputError:
            refused += 1
    assert refused > 50
