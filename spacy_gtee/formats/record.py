"""What every reader produces: a text with annotations at character offsets that are not yet checked."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Self

from pydantic import StrictInt, StrictStr, StringConstraints

from spacy_gtee.errors import InputError

Name = Annotated[StrictStr, StringConstraints(strip_whitespace=True, min_length=1)]
Id = StrictStr | StrictInt


@dataclass(eq=False)
class Mention:
    """A stretch of text. `quote` is what the file says it reads; without offsets, it is searched for."""

    start: int | None
    end: int | None
    quote: str | None = None
    label: str = ""
    id: str = ""
    kb_id: str = ""
    # Token indices stand when the quote is nowhere near, because tokenizers respell what they cut.
    from_tokens: bool = False
    fragments: list["Mention"] = field(default_factory=list)
    attributes: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def from_fragments(cls, fragments: list["Mention"]) -> "Mention":
        if len(fragments) == 1:
            return fragments[0]
        return cls(None, None, " ".join(piece.quote or "" for piece in fragments), fragments=fragments)


@dataclass
class RawArgument:
    role: str
    mention: Mention
    score: float = 1.0
    links: dict[str, Mention] = field(default_factory=dict)


@dataclass
class RawEvent:
    type: str
    trigger: Mention
    arguments: list[RawArgument] = field(default_factory=list)
    score: float = 1.0
    attributes: dict[str, Any] = field(default_factory=dict)


@dataclass
class Relation:
    source: Mention
    target: Mention
    label: str
    directed: bool = True


@dataclass
class Record:
    id: str | int | None
    text: str
    events: list[RawEvent] = field(default_factory=list)
    entities: list[Mention] = field(default_factory=list)
    # Set by formats with no event object: events are then made from these and the entities.
    relations: list[Relation] | None = None
    tokens: list[tuple[int, int]] | None = None
    sentence_starts: set[int] | None = None
    # What offsets without a quote may count: keys of offsets.UNITS.
    units: tuple[str, ...] = ("characters",)
    user_data: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def from_tokens(
        cls, id: str | int | None, sentences: Sequence[Sequence[str]], original: str | None = None
    ) -> Self:
        """Keep the spacing of `original` if the tokens spell it; otherwise join them with spaces."""
        words = [word for sentence in sentences for word in sentence]
        text = original or ""
        if (tokens := _align(words, text)) is None:
            text, tokens, position = " ".join(words), [], 0
            for word in words:
                tokens.append((position, position + len(word)))
                position += len(word) + 1
        starts, index = set(), 0
        for sentence in filter(None, sentences):
            starts.add(tokens[index][0])
            index += len(sentence)
        return cls(id, text, tokens=tokens, sentence_starts=starts)

    def token_mention(self, start: int, end: int, quote: str | None = None, label: str = "") -> Mention:
        """The tokens from `start` up to, but not including, `end`."""
        tokens = self.tokens or []
        if not 0 <= start < end <= len(tokens):
            raise InputError(f"tokens {start} to {end - 1} are not a span of the {len(tokens)} tokens")
        first, last = tokens[start][0], tokens[end - 1][1]
        if quote is not None and "".join(quote.split()) == "".join(self.text[first:last].split()):
            quote = None
        return Mention(first, last, quote, label, from_tokens=True)

    def mentions(self) -> Iterator[Mention]:
        yield from self.entities
        for event in self.events:
            yield event.trigger
            for argument in event.arguments:
                yield argument.mention
                yield from argument.links.values()


def _align(words: list[str], text: str) -> list[tuple[int, int]] | None:
    tokens, position = [], 0
    for word in words:
        start = text.find(word, position)
        if start < 0 or text[position:start].strip():
            return None
        position = start + len(word)
        tokens.append((start, position))
    return None if text[position:].strip() else tokens
