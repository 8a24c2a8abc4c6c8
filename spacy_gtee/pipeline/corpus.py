"""Training examples that keep their gold tokens and events, which `spacy.Corpus` loses when it splits."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.training import Example

from spacy_gtee.errors import InputError
from spacy_gtee.events import Argument, Event
from spacy_gtee.formats import read_docs
from spacy_gtee.pipeline.evaluation import with_gold_triggers
from spacy_gtee.sentences import sentences


def _excerpt(sentence: Span, context_words: int, sentence_starts: set[int]) -> Example:
    """A sentence and the words around it, with the events whose triggers lie in that sentence."""
    source = sentence.doc
    window = source[max(sentence.start - context_words, 0) : sentence.end + context_words]
    blank = Doc(
        source.vocab,
        words=[token.text for token in window],
        spaces=[bool(token.whitespace_) for token in window],
        sent_starts=[token.i == window.start or token.i in sentence_starts for token in window],
    )
    gold = blank.copy()

    def moved(span: Span) -> Span:
        return gold[span.start - window.start : span.end - window.start]

    gold._.events = [
        Event(
            event.type,
            moved(event.trigger),
            [
                Argument(argument.role, moved(argument.span))
                for argument in event.arguments
                if window.start <= argument.span.start and argument.span.end <= window.end
            ],
            attributes=event.attributes,
        )
        for event in sentence._.events
    ]
    return Example(blank, gold)


@dataclass
class EventCorpus:
    """Whole documents as raw text, for evaluation; or with `split`, single sentences, for training.

    `gold_triggers` is for PAIE: it keeps only sentences with events when splitting, and else puts the
    gold triggers on the raw text. `max_words` stops after the document that reaches it.
    """

    path: Path | None
    split: bool = False
    context_words: int = 0
    gold_triggers: bool = False
    max_words: int = 0

    def __call__(self, nlp: Language) -> Iterator[Example]:
        if self.path is None:
            raise InputError("The corpus has no path: give --paths.train and --paths.dev.")
        n_words = 0
        for gold in read_docs(self.path, nlp):
            if self.split:
                spans = sentences(gold)
                starts = {span.start for span in spans}
                wanted = (span for span in spans if not self.gold_triggers or span._.events)
                yield from (_excerpt(span, self.context_words, starts) for span in wanted)
            else:
                raw = nlp.make_doc(gold.text)
                yield Example(with_gold_triggers(raw, gold) if self.gold_triggers else raw, gold)
            if 0 < self.max_words <= (n_words := n_words + len(gold)):
                return
