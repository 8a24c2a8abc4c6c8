"""A pipeline's predictions on gold documents, ready to be scored."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from tqdm import tqdm

from spacy_gtee.errors import InputError
from spacy_gtee.events import Event, get_events, set_events
from spacy_gtee.ontology import Ontology

_TRIGGER_FINDERS = ("gtee_event_extractor", "gtee_irrelevance")


def _pipes_of(nlp: Language, *factories: str) -> list[str]:
    """The names of the active components that these factories made."""
    return [name for name in nlp.pipe_names if nlp.get_pipe_meta(name).factory in factories]


def pipeline_ontology(nlp: Language) -> Ontology | None:
    found = (getattr(component, "ontology", None) for _, component in nlp.pipeline)
    return next((ontology for ontology in found if isinstance(ontology, Ontology)), None)


def _split_at(doc: Doc, edges: set[int]) -> Doc:
    """The same text, with a token boundary at each of these character offsets."""
    words, spaces = [], []
    for token in doc:
        cuts = [0, *(cut for cut in range(1, len(token)) if token.idx + cut in edges), len(token)]
        words += [token.text[start:end] for start, end in zip(cuts, cuts[1:], strict=False)]
        spaces += [False] * (len(cuts) - 2) + [bool(token.whitespace_)]
    return doc if len(words) == len(doc) else Doc(doc.vocab, words=words, spaces=spaces)


def with_gold_triggers(doc: Doc, gold: Doc) -> Doc:
    events = get_events(gold)
    triggers = [(event.trigger.start_char, event.trigger.end_char) for event in events]
    # A trigger such as `induced` may be only a part of one of the pipeline's tokens.
    doc = _split_at(doc, set(chain.from_iterable(triggers)))
    spans: list[Any] = [doc.char_span(*trigger, alignment_mode="expand") for trigger in triggers]
    set_events(doc, [Event(event.type, span) for event, span in zip(events, spans, strict=True)])
    return doc


def predict_pairs(
    nlp: Language, gold_docs: Iterable[Doc], *, gold_triggers: bool = False
) -> list[tuple[Doc, Doc]]:
    """(predicted, gold) for each gold Doc. The pipeline sees the raw text: no gold tokens or sentences.

    With `gold_triggers` it also gets each gold event's type and trigger, and only fills in arguments.
    """
    disabled = _pipes_of(nlp, *_TRIGGER_FINDERS) if gold_triggers else []
    if gold_triggers and nlp.pipe_names == _pipes_of(nlp, *_TRIGGER_FINDERS, "gtee_event_linker"):
        raise InputError("gold triggers need a pipeline that fills in arguments: add paie_argument_extractor")
    golds = list(gold_docs)
    if too_long := next((gold for gold in golds if len(gold.text) > nlp.max_length), None):
        name = too_long.user_data.get("id", too_long[:5].text)
        raise InputError(f"document {name}: longer than the pipeline's {nlp.max_length:,} characters")
    docs = (nlp.make_doc(gold.text) for gold in golds)
    inputs = map(with_gold_triggers, docs, golds) if gold_triggers else docs
    predicted = nlp.pipe(inputs, disable=disabled)
    progress = tqdm(predicted, "Predicting", total=len(golds), unit="doc", disable=None, leave=False)
    return list(zip(progress, golds, strict=True))
