import errno

import chex
import numpy as np
import pytest

from jaxrts import InputError
from jaxrts.train import storage

TREE = {
    "a": np.arange(5000, dtype=np.float32) ** 0.5,
    "b": {"c": np.array([True]), "d": np.array(7)},
}


def test_arrays_come_back_whole(tmp_path):
    storage.save_arrays(tmp_path / "x", TREE)
    back = storage.fill(TREE, storage.load_arrays(tmp_path / "x"), tmp_path)
    chex.assert_trees_all_equal(back, TREE, strict=True)
    with pytest.raises(InputError, match=r"a is float32\[5000\], but float32\[3\] is needed"):
        storage.fill({"a": TREE["a"][:3]}, storage.load_arrays(tmp_path / "x"), tmp_path)


def test_a_flipped_bit_is_noticed_or_harmless(tmp_path):
    storage.save_arrays(tmp_path / "x", TREE)
    noticed = 0
    for path in (path for path in tmp_path.rglob("*") if path.is_file()):
        whole = path.read_bytes()
        damaged = bytearray(whole)
        damaged[len(whole) // 2] ^= 1
        path.write_bytes(damaged)
        try:
            chex.assert_trees_all_equal(storage.load_arrays(tmp_path / "x"), storage.named(TREE))
        except InputError:
            noticed += 1
        path.write_bytes(whole)
    assert noticed


def test_a_full_disk_leaves_the_old_file_and_says_so(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    storage.write_text(tmp_path / "f", "old")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(InputError, match="could not be written: No space left"):
        storage.write_text(tmp_path / "f", "new")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("f", "old")]


def test_a_folder_has_one_user_and_a_strangers_is_left_alone(tmp_path):
    with storage.claim(tmp_path / "run", "run.json"):
        second = storage.claim(tmp_path / "run", "run.json")
        with pytest.raises(InputError, match="in use by another process"):
            second.__enter__()
    with pytest.raises(InputError, match="not empty"), storage.claim(tmp_path, "run.json"):
        pass
    assert [path.name for path in tmp_path.iterdir()] == ["run"]
