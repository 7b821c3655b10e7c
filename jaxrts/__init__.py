"""Batched HTN planning, tree search and self-play on a MiniRTS game, in pure JAX."""
