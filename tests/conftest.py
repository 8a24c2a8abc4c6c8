import pytest
import spacy
import tiny
import torch
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
# Tiny models gain nothing from more threads, which crawl on a busy machine.
torch.set_num_threads(1)


@pytest.fixture(scope="session")
def backbones(tmp_path_factory):
    return tiny.write_backbones(tmp_path_factory.mktemp("backbones"))


@pytest.fixture(scope="session")
def train_docs():
    return tiny.gold_docs(400)


@pytest.fixture(scope="session")
def trained_path(backbones, train_docs, tmp_path_factory):
    """A saved extractor that has learnt the tiny corpus, by both decodings."""
    config = tiny.extractor_config(backbones, lora_rank=0, free_generation=True, negative_ratio=1.0)
    nlp = tiny.start("gtee_event_extractor", config, train_docs, ontology=backbones["ontology"])
    path = tmp_path_factory.mktemp("extractor")
    tiny.train(nlp, train_docs, 400).to_disk(path)
    return path


@pytest.fixture(scope="session")
def paie_path(backbones, train_docs, tmp_path_factory):
    config = tiny.paie_config(backbones, lora_rank=0)
    nlp = tiny.start("paie_argument_extractor", config, train_docs, ontology=backbones["ontology"])
    path = tmp_path_factory.mktemp("paie")
    tiny.train(nlp, train_docs, 250).to_disk(path)
    return path


@pytest.fixture
def trained(trained_path):
    return spacy.load(trained_path)
