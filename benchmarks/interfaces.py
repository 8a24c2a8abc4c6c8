"""Time each way in, with the bundled model, on a usual input and on ten times that.

python benchmarks/interfaces.py LABELLED.jsonl [--documents 10] [--long 1000000]
"""

import argparse
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import spacy
import srsly

from spacy_gtee.sentences import sentences

COMPONENTS = ("gtee_irrelevance", "gtee_event_extractor", "paie_argument_extractor", "gtee_event_linker")


def seconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def python(*arguments: str | Path) -> float:
    return seconds(lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True))


def time_entry_points() -> float:
    """What `spacy.blank` pays for our being installed: it imports the module that the entry points name."""
    code = "import spacy, time; t = time.time(); import spacy_gtee.factories; print(time.time() - t)"
    return float(subprocess.check_output([sys.executable, "-c", code]))


def time_batch(nlp: spacy.Language, records: list[dict], folder: Path) -> dict[str, float]:
    texts, data = [record["text"] for record in records], folder / f"{len(records)}.jsonl"
    srsly.write_jsonl(data, (record | {"id": str(index)} for index, record in enumerate(records)))
    docs = [nlp.make_doc(text) for text in texts]
    extractor = nlp.get_pipe("gtee_event_extractor")
    times = {"gtee_event_extractor": seconds(lambda: list(extractor.pipe(docs)))}
    for name, component in nlp.pipeline:
        if component is not extractor:
            times[name] = seconds(
                lambda component=component: list(spacy.util._pipe(docs, component, "", None, {}))
            )
    times["nlp.pipe, all four"] = seconds(lambda: list(nlp.pipe(texts)))
    joined = spacy.tokens.Doc.from_docs(docs * 10)
    times["doc._.events, 10 copies joined"] = seconds(lambda: joined._.events)
    times["span._.events of each sentence of those"] = seconds(
        lambda: [span._.events for span in sentences(joined)]
    )
    predicted = data.with_suffix(".out.jsonl")
    commands = {
        "extract": [data, "--output", predicted],
        "convert": [data, data.with_suffix(".spacy")],
        "check": [data],
        "evaluate": [data, "--predictions", predicted],
        "render": [predicted, "--output", data.with_suffix(".html")],
    }
    return times | {
        f"spacy-gtee {name}": python("-m", "spacy_gtee", name, *rest) for name, rest in commands.items()
    }


def time_long(nlp: spacy.Language, texts: list[str], length: int) -> None:
    for size in (length // 10, length):
        text = "\n\n".join(islice(cycle(texts), size // min(map(len, texts)) + 1))[:size]
        started = time.perf_counter()
        last = nlp(text)._.events[-1].trigger.start_char
        took, peak = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        print(f"{size:,} characters: {took:.0f} s, peak {peak:.2f} GB, last event at {last:,}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labelled", type=Path)
    parser.add_argument("--documents", type=int, default=10)
    parser.add_argument("--long", type=int, help="time only one document of this many characters")
    options = parser.parse_args()
    records, nlp = list(srsly.read_jsonl(options.labelled)), spacy.blank("en")
    for name in COMPONENTS:
        nlp.add_pipe(name)
    sentence = "Bounty hunters captured the man in Mexico."
    nlp(sentence)
    if options.long:
        time_long(nlp, [record["text"] for record in records], options.long)
        return
    print(f"added to spacy.blank: {1000 * time_entry_points():.0f} ms")
    print(f"spacy-gtee extract --text: {python('-m', 'spacy_gtee', 'extract', '--text', sentence):.1f} s")
    with nlp.select_pipes(enable="gtee_event_extractor"):
        print(f"nlp(text), extractor: {1000 * min(seconds(lambda: nlp(sentence)) for _ in range(10)):.0f} ms")
    print(f"nlp(text), all four: {1000 * min(seconds(lambda: nlp(sentence)) for _ in range(10)):.0f} ms")
    with TemporaryDirectory() as folder:
        nlp.to_disk(Path(folder, "saved"))
        print(f"spacy.load, all four: {seconds(lambda: spacy.load(Path(folder, 'saved'))):.1f} s")
        sizes = options.documents, 10 * options.documents
        usual, large = (time_batch(nlp, list(islice(cycle(records), size)), Path(folder)) for size in sizes)
    print(f"| Seconds | {sizes[0]} documents | {sizes[1]} documents |\n|---|---|---|")
    for name in usual:
        print(f"| {name} | {usual[name]:.2f} | {large[name]:.2f} |")


if __name__ == "__main__":
    main()
