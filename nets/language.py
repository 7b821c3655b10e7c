"""Instruction encoders: every sentence of the library as vectors. They follow Hu et al. (2019)."""

import re
from typing import Literal, NamedTuple

import flax.linen as nn
import jax.numpy as jnp
import numpy as np
from jax import Array

Language = Literal["onehot", "bow", "rnn", "none"]


class Library(NamedTuple):
    """float32. It depends on the weights alone, so it is encoded once and then looked up."""

    keys: Array  # [I, instruction_width] what the coach's query is matched with
    meanings: Array  # [I, width] what the executor is told


def tokenise(sentences: tuple[str, ...]) -> np.ndarray:
    """[I, longest] words by number, from 1, with 0 as padding."""
    split = [re.findall(r"\w+", sentence) or [sentence] for sentence in sentences]
    numbers = {word: n + 1 for n, word in enumerate(sorted({w for words in split for w in words}))}
    tokens = np.zeros((len(split), max(map(len, split))), np.int32)
    for row, words in zip(tokens, split, strict=True):
        row[: len(words)] = [numbers[word] for word in words]
    return tokens


class InstructionEncoder(nn.Module):
    """`none` makes all sentences alike, which leaves the non-hierarchical network."""

    sentences: tuple[str, ...]
    language: Language
    instruction_width: int
    width: int

    @nn.compact
    def __call__(self) -> Library:
        count, width = len(self.sentences), self.instruction_width
        if self.language == "none":
            return Library(jnp.zeros((count, width)), jnp.zeros((count, self.width)))
        if self.language == "onehot":
            vectors = nn.Embed(count, width, name="sentences")(jnp.arange(count))
        else:
            tokens = tokenise(self.sentences)
            lengths = np.count_nonzero(tokens, 1)
            spread = nn.initializers.normal(0.5)
            words = nn.Embed(tokens.max() + 1, width, embedding_init=spread, name="words")(tokens)
            if self.language == "bow":
                vectors = jnp.tanh(jnp.sum(words * (tokens > 0)[..., None], 1) / 2)
            else:
                rnn = nn.RNN(nn.GRUCell(width, name="rnn"), return_carry=True)
                vectors, _ = rnn(words, seq_lengths=jnp.asarray(lengths))
        return Library(
            nn.Dense(width, name="keys")(vectors),
            4 * nn.Dense(self.width, name="meanings")(vectors),
        )
