from pathlib import Path

from jaxrts.cli import common


def run(file: Path, /, json: common.Json = False) -> None:
    """Compile a domain file, and count its grounded tasks, methods, operators and instructions."""
    from jaxrts.game.planning import MiniRTS
    from jaxrts.htn import Vocabulary, load_domain

    counts = load_domain(Vocabulary(MiniRTS.fact_names, MiniRTS.action_names), file).counts()
    if json:
        common.print_json(counts)
    else:
        common.print_table(f"{file} compiles:", counts, [counts.values()])
