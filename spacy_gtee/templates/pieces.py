"""Words to wordpieces."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tokenizers import Tokenizer

# A longer word, such as a URL, is read by its start and its end. Its span stays whole.
MAX_WORD_PIECES = 16
MAX_CACHED_WORDS = 50_000


class Source(NamedTuple):
    """An encoder's input, and the position in it of each word's first and last piece."""

    ids: list[int]
    firsts: list[int]
    lasts: list[int]


@dataclass
class Pieces:
    """Splits each word by itself, so that it has the same pieces in a source and in a target."""

    tokenizer: Tokenizer
    opening: list[int]
    closing: list[int]
    _cache: dict[str, list[int]] = field(default_factory=dict, repr=False)

    @classmethod
    def from_json(cls, text: str) -> "Pieces":
        tokenizer = Tokenizer.from_str(text)
        tokenizer.no_padding()
        tokenizer.no_truncation()
        sample = tokenizer.encode("a")
        special = sample.special_tokens_mask
        return cls(
            tokenizer, sample.ids[: special.index(0)], sample.ids[len(special) - special[::-1].index(0) :]
        )

    def text(self, text: str) -> list[int]:
        # A "</s>" in the user's text must stay text. Pickling a tokenizer forgets this switch.
        self.tokenizer.encode_special_tokens = True
        return self.tokenizer.encode(f" {text}", add_special_tokens=False).ids if text else []

    def word(self, word: str) -> list[int]:
        if (ids := self._cache.get(word)) is None:
            if len(self._cache) >= MAX_CACHED_WORDS:
                self._cache.clear()
            # Some tokenizers have no piece for an invisible character, but every word needs a position.
            ids = self.text(word.encode(errors="replace").decode()) or self.text("?")
            ids = self._cache[word] = ids[: MAX_WORD_PIECES - 1] + ids[MAX_WORD_PIECES - 1 :][-1:]
        return ids

    def source(
        self, words: Sequence[str], prompt: Sequence[int] = (), markers: dict[int, int] | None = None
    ) -> Source:
        """`markers` gives a token to put before the word at each index; the index may be `len(words)`."""
        markers = markers or {}
        ids = [*self.opening, *prompt, *self.closing] if prompt else [*self.opening]
        firsts, lasts = [], []
        for index, word in enumerate(words):
            if index in markers:
                ids.append(markers[index])
            firsts.append(len(ids))
            ids += self.word(word)
            lasts.append(len(ids) - 1)
        if len(words) in markers:
            ids.append(markers[len(words)])
        return Source(ids + self.closing, firsts, lasts)
