from pathlib import Path

from jaxrts.cli import common, domain_reading


def run(file: Path, /, json: common.Json = False) -> None:
    """Find the mistakes in a domain file, and count what it grounds to.

    Errors exit with 2. Warnings, about a domain that can still be used, do not.
    """
    review = domain_reading.review(file)
    counts = review.domain.counts()
    if json:
        common.print_json(counts | {"warnings": review.warnings})
    else:
        common.print_table(f"{file} compiles:", counts, [counts.values()])
