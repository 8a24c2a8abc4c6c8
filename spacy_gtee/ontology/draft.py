"""An ontology drafted from labelled events."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from spacy_gtee.errors import InputError
from spacy_gtee.events import Event
from spacy_gtee.ontology.loading import parse_ontology
from spacy_gtee.ontology.schema import Ontology, type_key, words_of

# An attribute with more values than this is free text or a number, which a classifier cannot learn.
MAX_ATTRIBUTE_VALUES = 12


def _most_common_first(counts: Counter[Any]) -> list[Any]:
    return sorted(counts, key=lambda item: (-counts[item], str(item)))


def _template(name: str, roles: Counter[str]) -> str:
    """Each role's words come before its slot, so that the generator knows what it is about to fill."""
    for role in roles:
        if "<" in role or ">" in role or role != role.strip():
            raise InputError(
                f"{name}: the role {role!r} cannot be a slot; rename it without <, > or edge spaces"
            )
    slots = [f"{words_of(role).lower()} <{role}>" for role in _most_common_first(roles)]
    return " ".join(slots) or words_of(name).lower()


def _categories(values: Counter[Any]) -> list[Any] | None:
    if None in values or len(values) > MAX_ATTRIBUTE_VALUES:
        return None
    if all(isinstance(value, bool) for value in values):
        return [False, True]
    return _most_common_first(values) if len(values) > 1 else None


def draft_ontology(events: Iterable[Event]) -> Ontology:
    """Every type under its commonest spelling, a slot for every role, and the categorical attributes."""
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    roles: dict[str, Counter[str]] = defaultdict(Counter)
    values: dict[str, Counter[Any]] = defaultdict(Counter)
    for event in events:
        key = type_key(event.type)
        spellings[key][event.type] += 1
        roles[key].update(argument.role for argument in event.arguments)
        for name, value in event.attributes.items():
            if value is not None:
                values[name][value if isinstance(value, bool | str) else None] += 1
    if not spellings:
        raise InputError("the data holds no events to draft an ontology from")
    names = {_most_common_first(counts)[0]: key for key, counts in sorted(spellings.items())}
    types = {name: _template(name, roles[key]) for name, key in names.items()}
    attributes = {name: found for name in sorted(values) if (found := _categories(values[name]))}
    return parse_ontology({"types": types, "attributes": attributes}, "drafted ontology")
