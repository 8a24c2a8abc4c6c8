"""Events from labelled spans and the relations between them, for tools that have no event object."""

from collections.abc import Collection, Iterable
from functools import cache

from spacy_gtee.formats.record import Mention, RawArgument, RawEvent, Record, Relation
from spacy_gtee.formats.report import Report
from spacy_gtee.ontology import BUNDLED, load_ontology, type_key

# A relation from one of these joins two entities, as in "works for".
_ENTITY_LABELS = frozenset(
    ["per", "person", "org", "organization", "organisation", "gpe", "loc", "location", "fac", "norp"]
)


def link(
    record: Record,
    source: Mention | None,
    target: Mention | None,
    label: str,
    report: Report,
    directed: bool = True,
) -> None:
    if source and target and record.relations is not None:
        record.relations.append(Relation(source, target, label, directed))
    else:
        report.add("lost", "relation that points to nothing", label)


@cache
def _bundled_types() -> set[str]:
    return {type_key(name) for ontology in BUNDLED for name in load_ontology(ontology).types}


def likely_event_types(records: Iterable[Record]) -> set[str]:
    """The labels that relations start from, and those that a bundled ontology knows."""
    known = _bundled_types()
    types = set()
    for record in records:
        if record.relations is not None:
            types |= {relation.source.label for relation in record.relations if relation.directed}
            types |= {entity.label for entity in record.entities if type_key(entity.label) in known}
    return {name for name in types if name and name.casefold() not in _ENTITY_LABELS}


def make_events(record: Record, event_types: Collection[str], report: Report) -> None:
    keys = set(map(type_key, event_types))
    events = {
        span: RawEvent(span.label, span, attributes=span.attributes)
        for span in record.entities
        if type_key(span.label) in keys
    }
    for relation in record.relations or ():
        source, target = relation.source, relation.target
        if not relation.directed and source not in events:
            source, target = target, source
        role = relation.label or target.label
        detail = f"{role} from {source.label} to {target.label}"
        if source in events and not role:
            report.add("lost", "argument with no role", detail)
        elif source in events:
            events[source].arguments.append(RawArgument(role, target))
            if target in events:
                report.add("mended", "event as an argument, replaced by its trigger", detail)
        elif target in events:
            report.add("lost", "relation that points at a trigger, not from it", detail)
        else:
            report.add("skipped", "relation from a span whose label is no event type", detail)
    record.events = list(events.values())
    record.entities = [span for span in record.entities if span not in events]
