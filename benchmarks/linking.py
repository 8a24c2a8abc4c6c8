"""How often the linker's referent is the informative mention that WikiEvents gives for the cluster.

python benchmarks/linking.py dev.jsonl coref/dev.jsonlines
"""

from collections import Counter
from pathlib import Path

import spacy
import srsly
import typer
from spacy.tokens import Doc

from spacy_gtee.formats import read_docs
from spacy_gtee.formats.clusters import add_clusters


def tally(doc: Doc, informative_mentions: list[str]) -> Counter[str]:
    clusters = {
        (mention.start, mention.end): (doc.spans[f"coref_clusters_{number}"], text)
        for number, text in enumerate(informative_mentions, 1)
        for mention in doc.spans[f"coref_clusters_{number}"]
    }
    counts: Counter[str] = Counter()
    for argument in (argument for event in doc._.events for argument in event.arguments):
        if found := clusters.get((argument.span.start, argument.span.end)):
            cluster, informative = found
            choices = {
                "referent": argument.referent,
                "argument itself": argument.span,
                "first mention": min(cluster),
                "longest mention": max(cluster, key=lambda mention: len(mention.text)),
            }
            counts["arguments"] += 1
            # The corpus's strings and its tokens differ in spacing.
            wanted = "".join(informative.split())
            counts.update(name for name, span in choices.items() if "".join(span.text.split()) == wanted)
    return counts


def main(documents: Path, clusters: Path) -> None:
    informative = {line["doc_key"]: line["informative_mentions"] for line in srsly.read_jsonl(clusters)}
    for model in ("blank:en", "en_core_web_sm"):
        nlp = spacy.load(model)
        nlp.add_pipe("gtee_event_linker")
        docs = list(read_docs(documents, nlp))
        add_clusters(docs, clusters)
        counts = sum((tally(nlp(doc), informative[doc.user_data["id"]]) for doc in docs), Counter())
        total = counts.pop("arguments")
        print(
            f"{model}, {total} arguments:", ", ".join(f"{name} {n / total:.1%}" for name, n in counts.items())
        )


if __name__ == "__main__":
    typer.run(main)
