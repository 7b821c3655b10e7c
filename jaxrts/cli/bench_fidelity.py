from pathlib import Path
from typing import Any

from jaxrts.cli import common

# section: (title, columns, whether to list only the cases that differ)
_TABLES = {
    "damage": ("Damage that differs", ("damage",), True),
    "duels": ("Duels that differ", ("winner", "hp_left"), True),
    "fights": ("Fights, as [a, b]", ("win_rate", "hp_share"), False),
    "incomes": ("Income by tick 3,000", ("income",), False),
    "times": ("Times", ("ticks",), False),
    "games": ("Games between bots", ("win_rate", "draw_rate", "mean_ticks"), False),
}


def run(
    file: Path, /, step_ticks: int = 10, games: int = 200, seed: int = 0, json: common.Json = False
) -> None:
    """Replay cases measured on the original MiniRTS engine, and print ours beside them.

    Args:
        file: A JSON file of cases, such as tests/data/minirts.json. Fight set-ups alone will do.
        step_ticks: Ticks a step: a divisor of 50.
        games: Games for each pairing of bots; 0 skips them.
        seed: Picks the maps and the bots' draws.
    """
    common.start_jax()
    from jaxrts.train.experiments.fidelity import measure_fidelity, read_reference

    with common.progress("pairings of bots", len(read_reference(file).games)) as advance:
        result = measure_fidelity(
            file, step_ticks=step_ticks, games=games, seed=seed, progress=advance
        )
    if json:
        common.print_json(result)
        return
    for section, (title, columns, only_different) in _TABLES.items():
        header = ["case", *(name for column in columns for name in (column, "original"))]
        rows = [_cells(row, columns) for row in result[section]]
        rows = [row for row in rows if not only_different or row[1::2] != row[2::2]]
        if rows:
            common.print_table(f"{title}:", header, rows)
    figures = [
        (f["what"], f["cases"], f"{f['value']:.3f}", "{} to {}".format(*f["target"]), f["met"])
        for f in result["summary"].values()
    ]
    if figures:
        header = ["figure", "cases", "value", "target", "met"]
        common.print_table(f"At {step_ticks} ticks a step:", header, figures)


def _cells(row: dict[str, Any], columns: tuple[str, ...]) -> list[str]:
    sources = row, row["original"] or {}
    return [row["id"], *(_show(source.get(column)) for column in columns for source in sources)]


def _show(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_show, value))}]"
    if isinstance(value, float):
        return f"{value:.2f}" if value <= 1 else f"{value:.0f}"
    return "-" if value is None else str(value)
