"""Tiny random backbones and a tiny corpus, made on the spot."""

import random

import spacy
import torch
import transformers as hf
from spacy.training import Example
from thinc.api import Adam, fix_random_seed
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

from spacy_gtee import Argument, Event

ONTOLOGY = """
types:
  Justice:Arrest: <Agent> arrested <Person> in <Place> place
  Contact:Meet: <Entity> met with <Entity> in <Place> place
attributes:
  realis: [actual, other]
"""
PEOPLE = ["Smith", "Jones", "Mary Lee", "Khan", "two men", "Garcia"]
FORCES = ["police", "soldiers", "guards"]
PLACES = ["Leeds", "Cairo", "New York", "Lima"]
QUIET = [
    "The weather was fine .",
    "Prices rose again in March .",
    "It is a long road .",
    "Nothing came of it .",
]


def _clause(rng):
    """Parts of a clause, each with its role; a trigger's role is its type."""
    first, second = rng.sample(PEOPLE, 2)
    place = [("in", None), (rng.choice(PLACES), "Place")] * (rng.random() < 0.7)
    if rng.random() < 0.4:
        return [(first, "Entity"), ("met", "Contact:Meet"), (second, "Entity"), *place]
    more = [("and", None), (second, "Person")] * (rng.random() < 0.3)
    denial = [("never", None)] * (rng.random() < 0.25)
    return [
        (rng.choice(FORCES), "Agent"),
        *denial,
        ("arrested", "Justice:Arrest"),
        (first, "Person"),
        *more,
        *place,
    ]


def gold_doc(nlp, rng):
    if rng.random() < 0.25:
        return nlp.make_doc(rng.choice(QUIET))
    words, clauses = [], []
    for index in range(rng.choice([1, 1, 2])):
        words += [",", "while"] if index else ["Today"]
        clauses.append([])
        for text, role in _clause(rng):
            clauses[-1].append((role or text, len(words), len(words) + len(text.split())))
            words += text.split()
    doc = nlp.make_doc(" ".join([*words, "."]))
    events = []
    for clause in clauses:
        ((name, start, end),) = [part for part in clause if ":" in part[0]]
        arguments = [
            Argument(role, doc[first:last]) for role, first, last in clause if role.istitle() and role != name
        ]
        realis = "other" if any(part[0] == "never" for part in clause) else "actual"
        events.append(Event(name, doc[start:end], arguments, attributes={"realis": realis}))
    doc._.events = events
    return doc


def gold_docs(count, seed=0, nlp=None):
    nlp, rng = nlp or spacy.blank("en"), random.Random(seed)
    return [gold_doc(nlp, rng) for _ in range(count)]


def examples(nlp, docs):
    return [Example(nlp.make_doc(doc.text), doc) for doc in docs]


def _tokenizer():
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(), decoders.ByteLevel()
    special = {"bos_token": "<s>", "pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=480, special_tokens=list(special.values()), initial_alphabet=alphabet
    )
    prompts = ["Event type is Trigger with place Justice Arrest Contact Meet Agent Person Place Entity"] * 20
    tokenizer.train_from_iterator([doc.text for doc in gold_docs(100)] + prompts, trainer)
    tokenizer.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    return hf.PreTrainedTokenizerFast(tokenizer_object=tokenizer, model_max_length=512, **special)


def write_backbones(folder):
    """Returns the folder of each model, and the ontology's file."""
    torch.manual_seed(0)
    tokenizer = _tokenizer()
    ids = {"vocab_size": len(tokenizer), "pad_token_id": 1, "eos_token_id": 2}
    bart = {f"{half}_{key}": size for half in ("encoder", "decoder") for key, size in
            {"layers": 2, "attention_heads": 4, "ffn_dim": 128}.items()}  # fmt: skip
    t5 = {"d_model": 64, "d_kv": 8, "d_ff": 128, "num_layers": 2, "num_heads": 4, "decoder_start_token_id": 1}
    encoder = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 128}
    backbones = {
        "bart": hf.BartForConditionalGeneration(hf.BartConfig(d_model=64, init_std=0.06, **bart, **ids)),
        "t5": hf.T5ForConditionalGeneration(hf.T5Config(**t5, **ids)),
        "gated-t5": hf.T5ForConditionalGeneration(hf.T5Config(feed_forward_proj="gated-gelu", **t5, **ids)),
        "roberta": hf.RobertaModel(hf.RobertaConfig(max_position_embeddings=514, **encoder, **ids)),
        "bert": hf.BertModel(hf.BertConfig(**encoder, **ids)),
    }
    # As in Flan-T5.
    backbones["gated-t5"].lm_head.weight = torch.nn.Parameter(torch.randn(len(tokenizer), 64))
    for name, model in backbones.items():
        model.save_pretrained(folder / name)
        tokenizer.save_pretrained(folder / name)
    (folder / "ontology.yml").write_text(ONTOLOGY, encoding="utf-8")
    return {name: str(folder / name) for name in backbones} | {"ontology": str(folder / "ontology.yml")}


def extractor_config(backbones, backbone="bart", context="roberta", **settings):
    models = {"backbone": backbones[backbone], "context_encoder": backbones[context]}
    return {"model": {"settings": models | settings}, "precision": "float32"}


def paie_config(backbones, backbone="bart", **settings):
    return {"model": {"settings": {"backbone": backbones[backbone]} | settings}, "precision": "float32"}


def start(factory, config, docs, **initialize):
    """A blank pipeline with one initialized component."""
    fix_random_seed(0)
    nlp = spacy.blank("en")
    nlp.add_pipe(factory, config=config).initialize(lambda: examples(nlp, docs), **initialize)
    return nlp


def train(nlp, docs, steps, rate=3e-3):
    rng, optimizer, data = random.Random(0), Adam(rate, grad_clip=5.0), examples(nlp, docs)
    for step in range(steps):
        optimizer.learn_rate = rate * min((step + 1) / 10, 1) * (1 - step / steps)
        nlp.update(rng.sample(data, min(16, len(data))), sgd=optimizer)
    return nlp


def outline(doc):
    """A Doc's events without their scores, for comparing."""
    return [
        (
            event.type,
            event.trigger.start_char,
            event.trigger.text,
            sorted((one.role, one.span.start_char, one.span.text) for one in event.arguments),
        )
        for event in doc._.events
    ]
