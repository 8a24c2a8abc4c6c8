"""Counts of what labelled Docs hold."""

from collections import Counter
from collections.abc import Iterable, Iterator

from spacy.tokens import Doc

from spacy_gtee.ontology import Ontology


def _amount(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


class Census:
    def __init__(self, docs: Iterable[Doc] = ()) -> None:
        self.documents = 0
        self.types: Counter[str] = Counter()
        self.roles: Counter[tuple[str, str]] = Counter()
        for _ in self.counting(docs):
            pass

    def counting(self, docs: Iterable[Doc]) -> Iterator[Doc]:
        """Pass a stream through, and count it on the way."""
        for doc in docs:
            self.documents += 1
            for event in doc._.events:
                self.types[event.type] += 1
                self.roles.update((event.type, argument.role) for argument in event.arguments)
            yield doc

    def roles_without_slot(self, ontology: Ontology) -> list[str]:
        return [
            f"{name} {role} ({count:,})"
            for (name, role), count in self.roles.most_common()
            if (known := ontology.find(name)) and role not in ontology.types[known].roles
        ]

    def __str__(self) -> str:
        roles = {role for _, role in self.roles}
        events = f"{_amount(self.types.total(), 'event')} of {_amount(len(self.types), 'type')}"
        arguments = f"{_amount(self.roles.total(), 'argument')} in {_amount(len(roles), 'role')}"
        return f"{_amount(self.documents, 'document')}, {events}, {arguments}"
