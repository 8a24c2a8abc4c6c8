"""Time stage 1's updates beside a plain transformers loop over the same sentences.

python benchmarks/training.py corpus/phee [--steps 10] [--plain bfloat16 float32]

The plain loop fine-tunes the stock backbone on the paper's prompts and targets, for the types that each
sentence has. Stage 1 also trains the context encoder, and on negative types.
"""

import argparse
import random
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import spacy
import torch
from thinc.api import Adam
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForSeq2SeqLM

from spacy_gtee.pipeline.corpus import EventCorpus
from spacy_gtee.templates.grammar import write_target

BATCH_SIZE = 12


def plain_loop(extractor: Any, dtype: str) -> Callable[[list], None]:
    network = extractor.network
    model = AutoModelForSeq2SeqLM.from_pretrained(network.settings.architecture.backbone).train()
    model.resize_token_embeddings(
        network.generator.first_marker + len(network.generator.markers), mean_resizing=False
    )
    optimizer = torch.optim.AdamW(model.parameters(), 1e-4, fused=True)

    def step(batch: list) -> None:
        sources, targets = [], []
        for passage in (passage for example in batch for passage in extractor.passages(example.reference)):
            for name in {record.type for record in passage.records}:
                template = network.templates[network.type_index[name]]
                records = [record for record in passage.records if record.type == name]
                sources.append(
                    torch.tensor(network.generator.pieces.source(passage.words, template.prompt).ids)
                )
                targets.append(torch.tensor(write_target(template, network.word_pieces(passage), records)[0]))
        ids = pad_sequence(sources, True, model.config.pad_token_id)
        with torch.autocast("cpu", torch.bfloat16, enabled=dtype == "bfloat16"):
            loss = model(ids, ids != model.config.pad_token_id, labels=pad_sequence(targets, True, -100)).loss
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    return step


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--steps", type=int, default=10)
    parser.add_argument(
        "--plain", nargs="+", choices=["bfloat16", "float32"], default=["bfloat16", "float32"]
    )
    options = parser.parse_args()
    nlp, optimizer = spacy.blank("en"), Adam(1e-4)
    examples = list(EventCorpus(options.corpus / "train.spacy", split=True)(nlp))
    random.Random(0).shuffle(examples)
    extractor: Any = nlp.add_pipe("gtee_event_extractor")
    extractor.initialize(lambda: examples, ontology=str(options.corpus / "ontology.yml"))
    warm_up, *batches = list(spacy.util.minibatch(examples, BATCH_SIZE))[: options.steps + 1]
    for name in ["stage 1", *options.plain]:
        step = (
            plain_loop(extractor, name)
            if name in options.plain
            else lambda b: nlp.update(b, drop=0.1, sgd=optimizer)
        )
        step(warm_up[:2])
        started = time.perf_counter()
        for batch in batches:
            step(batch)
        print(
            f"{name}: {len(batches) * BATCH_SIZE / (time.perf_counter() - started):.3g} sentences/s",
            flush=True,
        )


if __name__ == "__main__":
    main()
