"""`gtee_event_linker`: ties arguments to named entities and to what they refer to. It is not trained."""

import warnings
from dataclasses import replace
from enum import IntEnum
from functools import cache

from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc, Span, Token

from spacy_gtee.coreference import ClusterIndex, entities_by_token, read_clusters
from spacy_gtee.errors import InputError
from spacy_gtee.events import EVENTS_KEY, Argument, get_events, set_events
from spacy_gtee.heads import core, head_word, is_coordinated, is_word

_EXTRACTORS = ("gtee_event_extractor", "paie_argument_extractor")
# Entity labels of spaCy's English pipelines that are no one's name. NORP is mostly adjectives: `Russian`.
_NOT_NAMES = ("CARDINAL", "DATE", "MONEY", "NORP", "ORDINAL", "PERCENT", "QUANTITY", "TIME")
_PRONOUNS = frozenset(
    """i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his himself she
    her hers herself it its itself they them their theirs themselves this that these those who whom whose
    which what where here there both each one someone somebody something""".split()  # noqa: SIM905
)


class _Kind(IntEnum):
    PRONOUN = 0
    NOUN = 1
    # With no tagger, a capital that opens a sentence proves little.
    PERHAPS_NAME = 2
    NAME = 3


_KIND_OF_TAG = {"PRON": _Kind.PRONOUN, "NOUN": _Kind.NOUN, "PROPN": _Kind.NAME}


def _named_entity(span: Span, entities: dict[int, Span]) -> Span | None:
    """`President Obama` names Obama. `Obama's aides` and `Obama and Biden` name no one entity."""
    head = head_word(span)
    entity = entities.get(head.i)
    if entity is None or (is_coordinated(span) and not is_coordinated(entity) and len(entity) < len(span)):
        return None
    # Nor does `Mexico` name the Gulf of Mexico.
    return entity if span.start < core(entity).end else None


def _kind(head: Token, entity: Span | None) -> _Kind:
    if entity is not None and entity.label_ not in _NOT_NAMES:
        return _Kind.NAME
    # `Three were hurt` says no more about who than `they` does.
    if head.like_num:
        return _Kind.PRONOUN
    if entity is not None:
        return _Kind.NOUN
    if head.pos_ in _KIND_OF_TAG:
        return _KIND_OF_TAG[head.pos_]
    # `US` and `WHO` are not pronouns.
    if head.lower_ in _PRONOUNS and not (head.is_upper and len(head) > 1):
        return _Kind.PRONOUN
    if not head.text[0].isupper():
        return _Kind.NOUN
    return _Kind.NAME if head.i and is_word(head.nbor(-1)) else _Kind.PERHAPS_NAME


def _informativeness(mention: Span, entities: dict[int, Span]) -> tuple[_Kind, int, int]:
    """A name before a noun before a pronoun; then the longer; then the earlier."""
    head = head_word(mention)
    kind = _kind(head, entities.get(head.i))
    # `Ann Lee` is a fuller name than `the chairwoman Lee`, and one pronoun is as good as another.
    length = {_Kind.PRONOUN: 0, _Kind.NOUN: len(mention.text)}.get(
        kind, sum(len(word) for word in mention.text.split() if word[0].isupper() and word != "The")
    )
    return kind, length, -mention.start


class EventLinker(Pipe):
    """Sets `entity` and `referent` on every argument, from `doc.ents` and the Doc's coreference clusters."""

    def __init__(self, nlp: Language, name: str = "gtee_event_linker") -> None:
        self.nlp = nlp
        self.name = name

    def __call__(self, doc: Doc) -> Doc:
        self._check_order(doc)
        if not (events := get_events(doc)):
            return doc
        entities = entities_by_token(doc)
        index = ClusterIndex(read_clusters(doc))

        @cache
        def referent(cluster: int) -> Span:
            return max(index.clusters[cluster], key=lambda mention: _informativeness(mention, entities))

        def link(argument: Argument) -> Argument:
            cluster = index.find(argument.span)
            return replace(
                argument,
                entity=_named_entity(argument.span, entities),
                referent=None if cluster is None else referent(cluster),
            )

        set_events(doc, [replace(event, arguments=list(map(link, event.arguments))) for event in events])
        return doc

    def _check_order(self, doc: Doc) -> None:
        """Checked on use, because components may be added after this one."""
        pipeline = self.nlp.pipeline
        place = next((index for index, (_, pipe) in enumerate(pipeline) if pipe is self), len(pipeline))
        for name, _ in reversed(pipeline[place + 1 :]):
            meta = self.nlp.get_pipe_meta(name)
            remedy = f"add it with nlp.add_pipe('gtee_event_linker', after={name!r})"
            if meta.factory in _EXTRACTORS:
                raise InputError(f"{self.name} runs before {name}, whose events it needs: {remedy}")
            # No coreference package declares what it sets, but each has this in its name.
            if "doc.ents" in meta.assigns or "coref" in meta.factory or "span_resolver" in meta.factory:
                warnings.warn(
                    f"{self.name} runs before {name} and misses what it finds: {remedy}", stacklevel=2
                )
        if EVENTS_KEY not in doc.spans and not any(
            "doc._.events" in self.nlp.get_pipe_meta(name).assigns for name, _ in pipeline[:place]
        ):
            message = (
                f"{self.name} runs before anything has set doc._.events: put it after gtee_event_extractor"
            )
            warnings.warn(message, stacklevel=2)
