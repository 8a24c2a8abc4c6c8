"""Between a Doc's tokens and a network's passages. Whitespace tokens are not words."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from itertools import accumulate

from spacy.tokens import Doc, Span

from spacy_gtee.errors import InputError
from spacy_gtee.events import Argument, Event
from spacy_gtee.ontology import Ontology
from spacy_gtee.sentences import sentences
from spacy_gtee.templates.records import Filler, Passage, Range, Record

# A longer sentence is read in windows that overlap by half.
MAX_SENTENCE_PIECES = 200


def spell_type(ontology: Ontology, name: str) -> str:
    if (spelling := ontology.find(name)) is None:
        raise InputError(
            f"The event type {name!r} is not in this component's ontology: {', '.join(ontology.types)}."
        )
    return spelling


class DocWords:
    """A Doc's words, with ranges counted over the whole Doc."""

    def __init__(self, doc: Doc, piece_count: Callable[[str], int] = lambda _: 1) -> None:
        self.doc = doc
        self.tokens = [token.i for token in doc if not token.is_space]
        self.words = [doc[index].text for index in self.tokens]
        self._pieces_before = [0, *accumulate(map(piece_count, self.words))]
        self.sentences = [(start, end) for start, end in map(self.range_of, sentences(doc)) if start < end]

    def range_of(self, span: Span) -> Range:
        return bisect_left(self.tokens, span.start), bisect_left(self.tokens, span.end)

    def span_of(self, words: Range, offset: int = 0) -> Span:
        return Span(self.doc, self.tokens[offset + words[0]], self.tokens[offset + words[1] - 1] + 1)

    def sentence_of(self, words: Range) -> Range:
        """The sentence, or the run of sentences, that holds these words."""
        first, last = (
            bisect_right(self.sentences, (word, len(self.words))) - 1 for word in (words[0], words[1] - 1)
        )
        return self.sentences[first][0], self.sentences[last][1]

    def _reach(self, start: int, pieces: int) -> int:
        """The end of the longest run of words from `start`, one at least, within this many pieces."""
        return max(start + 1, bisect_right(self._pieces_before, self._pieces_before[start] + pieces) - 1)

    def windows(self, sentence: Range) -> Iterator[tuple[Range, Range]]:
        """Each window, and its core: the words whose triggers it answers for. The cores tile the sentence."""
        start = core_start = sentence[0]
        while (end := self._reach(start, MAX_SENTENCE_PIECES)) < sentence[1]:
            next_start = self._reach(start, MAX_SENTENCE_PIECES // 2)
            core_end = max(core_start, (next_start + end) // 2)
            yield (start, end), (core_start, core_end)
            start, core_start = next_start, core_end
        yield (start, sentence[1]), (core_start, sentence[1])

    def window_around(self, trigger: Range, margin: int, max_words: int, max_pieces: int) -> Range:
        """The trigger's sentence and `margin` words on each side, within the limits."""
        first, last = self.sentence_of(trigger)
        start, end = max(first - margin, 0), min(last + margin, len(self.words))
        start, end = max(start, trigger[0] - max_words // 2), min(end, trigger[1] + max_words // 2)
        while self._pieces_before[end] - self._pieces_before[start] > max_pieces:
            if (start, end) == trigger:
                raise InputError(
                    f"A trigger of {end - start} words is too long: {self.span_of(trigger)[:8]}…"
                )
            start, end = (start + 1, end) if trigger[0] - start > end - trigger[1] else (start, end - 1)
        return start, end

    def records(self, ontology: Ontology) -> list[Record]:
        """The Doc's events. Those of one type on one trigger are merged, as a model can only find them so."""
        merged: dict[tuple[str, Range], Record] = {}
        for event in self.doc._.events:
            name, trigger = spell_type(ontology, event.type), self.range_of(event.trigger)
            record = merged.setdefault((name, trigger), Record(name, trigger, attributes=event.attributes))
            fillers = {Filler(argument.role, self.range_of(argument.span)) for argument in event.arguments}
            usable = (
                one for one in fillers if one.role in ontology.types[name].roles and one.span[0] < one.span[1]
            )
            record.fillers = sorted({*record.fillers, *usable})
        return [record for record in merged.values() if record.trigger[0] < record.trigger[1]]

    def passage(self, window: Range, records: list[Record]) -> Passage:
        """The window's words, with those records and fillers that lie inside it."""
        start, end = window

        def is_inside(span: Range) -> bool:
            return start <= span[0] and span[1] <= end

        def shift(span: Range) -> Range:
            return span[0] - start, span[1] - start

        moved = [
            Record(
                record.type,
                shift(record.trigger),
                [Filler(role, shift(span)) for role, span, _ in record.fillers if is_inside(span)],
                attributes=record.attributes,
            )
            for record in records
            if is_inside(record.trigger)
        ]
        return Passage(self.words[start:end], moved)

    def arguments(self, fillers: list[Filler], offset: int) -> list[Argument]:
        return [Argument(role, self.span_of(span, offset), score) for role, span, score in fillers]

    def event(self, record: Record, offset: int) -> Event:
        trigger, arguments = self.span_of(record.trigger, offset), self.arguments(record.fillers, offset)
        return Event(record.type, trigger, arguments, record.score, record.attributes)
