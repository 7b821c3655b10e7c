"""Hierarchical task networks: domain files, the tables they compile to, and decomposition."""

from jaxrts.htn.grounding import Vocabulary
from jaxrts.htn.machine import Decomposition, Status, advise, can_start, decompose
from jaxrts.htn.reader import Review, builtin_text, load_domain, parse_domain, review_domain
from jaxrts.htn.tables import Domain

__all__ = [
    "Decomposition",
    "Domain",
    "Review",
    "Status",
    "Vocabulary",
    "advise",
    "builtin_text",
    "can_start",
    "decompose",
    "load_domain",
    "parse_domain",
    "review_domain",
]
