"""WikiEvents' coreference files: a line per document, with clusters of entity mention ids."""

from pathlib import Path

from pydantic import BaseModel, ValidationError
from spacy.tokens import Doc

from spacy_gtee.errors import InputError
from spacy_gtee.formats.builder import ENTITIES_KEY
from spacy_gtee.formats.files import json_values
from spacy_gtee.formats.record import Id


class _Line(BaseModel):
    doc_key: Id
    clusters: list[list[Id]]


def add_clusters(docs: list[Doc], path: Path) -> None:
    """Put each document's clusters in `doc.spans["coref_clusters_N"]`."""
    waiting = {str(doc.user_data["id"]): doc for doc in docs}
    for where, data in json_values(path, path):
        try:
            line = _Line.model_validate(data)
        except ValidationError:
            raise InputError(f"{where}: expected 'doc_key' and 'clusters', lists of entity ids") from None
        if (doc := waiting.pop(str(line.doc_key), None)) is None:
            continue
        mentions = {span.id_: span for span in doc.spans.get(ENTITIES_KEY, [])}
        for number, cluster in enumerate(line.clusters, 1):
            try:
                doc.spans[f"coref_clusters_{number}"] = [mentions[str(name)] for name in cluster]
            except KeyError as error:
                raise InputError(f"{where}: document {line.doc_key} has no entity mention {error}") from None
    if waiting:
        raise InputError(f"{path}: has no line for document {next(iter(waiting))}")
