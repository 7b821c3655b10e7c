"""Recordings of games, and the pages and pictures that are made from them."""

from jaxrts.lazy import exports

_HOMES = {
    "Recording": "recording",
    "animation": "pictures",
    "page": "pages",
    "picture": "pictures",
    "show": "notebook",
}
__all__ = list(_HOMES)
__getattr__ = exports(__name__, _HOMES)
