"""Our packed forward pass against transformers' own, and the parts of the method one by one."""

import numpy as np
import pytest
import tiny
import torch
from scipy.special import logit
from torch.testing import assert_close

from spacy_gtee.nn import paper
from spacy_gtee.nn.gtee import Subtask
from spacy_gtee.nn.linear import Int8Linear, adapted_int8_linear, has_int8, trainable_linear
from spacy_gtee.nn.lora import add_lora
from spacy_gtee.nn.packing import length_batches
from spacy_gtee.nn.paie import assign_slots
from spacy_gtee.nn.triggers import Candidate, accept
from spacy_gtee.templates.records import Passage

PASSAGES = [
    Passage(text.split()) for text in ("Smith met Khan", "police never arrested two men in New York 😀")
]
needs_int8 = pytest.mark.skipif(not has_int8(torch.device("cpu")), reason="needs an x86 processor with AVX2")


def shaken_network(backbones, stage, **config):
    """Adapters and prefixes start at zero; here they must matter."""
    config = tiny.extractor_config(backbones, **config)
    nlp = tiny.start("gtee_event_extractor", config, tiny.gold_docs(20), ontology=backbones["ontology"])
    network = nlp.get_pipe("gtee_event_extractor").network
    network.settings.stage = stage
    with torch.no_grad():
        for weight in network.tuned_parameters().values():
            weight += 0.05 * torch.randn_like(weight)
        network.prefixes.attention_bias.normal_()
    return network


@pytest.mark.parametrize("stage", [1, 3])
@pytest.mark.parametrize("backbone", ["bart", "t5", "gated-t5"])
def test_stepwise_logits_equal_a_plain_teacher_forced_pass(backbones, backbone, stage):
    network = shaken_network(backbones, stage, backbone=backbone, template_in_prompt=True)
    generator, subtasks = network.generator, [Subtask(0, 1), Subtask(1, 0), Subtask(1, 1)]
    targets = torch.randint(3, generator.first_marker + 5, (3, 100)).tolist()
    logits = [[], [], []]
    with network.predicting("float32"):
        contexts = network.read(PASSAGES)[1]
        encoded, prefix = network.encode(PASSAGES, subtasks, contexts)
        memory, rows = generator.remember(encoded, prefix), [0, 1, 2]
        # Rows advance unevenly, one rests, the cache grows, and a row leaves the batch.
        for counts in ([2, 5, 1], [4, 0, 1], [1, 3, 80], [7, 1]):
            if len(counts) == 2:
                rows = [2, 0]
                memory.select(rows)
            fed = [targets[row][len(logits[row]) :][:count] for row, count in zip(rows, counts, strict=True)]
            for row, part in zip(
                rows, generator.logits(generator.decode(fed, memory)).split(counts), strict=True
            ):
                logits[row] += part
        plain = paper.plain_model(generator)
        for row, subtask in enumerate(subtasks):
            paper.set_prefixes(plain, *network.prefixes_for([subtask], contexts))
            inputs = (
                torch.tensor([encoded.sources[row].ids]),
                torch.tensor([targets[row][: len(logits[row])]]),
            )
            expected = plain(input_ids=inputs[0], decoder_input_ids=inputs[1]).logits[0]
            assert_close(torch.stack(logits[row]), expected, atol=2e-3, rtol=1e-3)


@pytest.mark.parametrize("backbone", ["bart", "t5"])
def test_wanted_tokens_have_the_states_of_a_whole_pass(backbones, backbone):
    network = shaken_network(backbones, 3, backbone=backbone)
    generator, subtasks = network.generator, [Subtask(0, 1), Subtask(1, 0), Subtask(1, 1)]
    with network.predicting("float32"):
        encoded, prefix = network.encode(PASSAGES, subtasks, network.read(PASSAGES)[1])
        whole, trimmed = (generator.remember(encoded, prefix) for _ in range(2))
        for rows, wanted, packed in [
            ([[5, 6, 7], [8], [9, 10]], [[0, 2], [], [1]], [0, 2, 5]),
            ([[], [11, 12], [13]], [[], [1], [0]], [1, 2]),
        ]:
            expected = generator.decode(rows, whole)[packed]
            assert_close(generator.decode(rows, trimmed, wanted), expected, atol=1e-4, rtol=1e-4)


def test_batches_keep_to_their_budget_in_order_of_rank():
    assert list(length_batches([9, 2, 3, 4], 10)) == [[1, 2], [3], [0]]
    assert list(length_batches([5, 2, 3, 2], 10, ranks=[1, 2, 2, 3])) == [[0, 1], [2, 3]]
    assert list(length_batches([], 10, ranks=[])) == []


@pytest.mark.parametrize(
    ("scores", "threshold", "kept"),
    [
        ([0.25, 0.3, 0.1], None, [1]),
        ([0.15, 0.3], None, []),
        ([0.6, 0.3, 0.4], None, [0, 2]),
        ([0.25, 0.3, 0.1], 0.35, []),
    ],
)
def test_a_likely_event_is_kept_when_its_trigger_is_in_doubt(backbones, scores, threshold, kept):
    network = shaken_network(backbones, 1)
    candidates = [Candidate((at, at + 1), {}, (logit(score),) * 2) for at, score in enumerate(scores)]
    records = accept(network, Subtask(0, 0), candidates, threshold)
    assert [record.trigger[0] for record in records] == kept
    assert [record.score for record in records] == pytest.approx([scores[at] for at in kept])


@pytest.mark.parametrize("context", ["roberta", "bert"])
def test_packed_context_encoder_equals_transformers(backbones, context):
    network = shaken_network(backbones, 1, context=context)
    sources = [network.context.pieces.source(passage.words) for passage in PASSAGES]
    with network.predicting("float32"):
        alone = [network.context.model(torch.tensor([source.ids])).last_hidden_state[0] for source in sources]
        assert_close(network.context.encode(sources).states, torch.cat(alone), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("stage", [2, 3])
def test_only_the_dynamic_prefix_depends_on_the_sentence_and_other_types(backbones, stage):
    network = shaken_network(backbones, stage)

    def prefix(passage):
        with network.predicting("float32"):
            halves = network.prefixes_for([Subtask(passage, 0)], network.read(PASSAGES)[1])
        return torch.cat([half.keys_values.flatten() for half in halves])

    first = prefix(0)
    assert torch.equal(first, prefix(1)) == (stage == 2)
    network.prefixes.embeddings.data[1] += 1
    assert torch.equal(first, prefix(0)) == (stage == 2)
    network.prefixes.embeddings.data[0] += 1
    assert not torch.equal(first, prefix(0))


@needs_int8
def test_int8_is_close_and_each_row_ignores_its_batch():
    torch.manual_seed(0)
    weight, bias, rows = torch.randn(96, 128), torch.randn(96), torch.randn(70, 128)
    rows[0], rows[1], rows[2] = 1000 * rows[0], 0, 3
    linear, exact = Int8Linear(weight, bias), torch.nn.functional.linear(rows, weight, bias)
    assert ((linear(rows) - exact).norm(dim=1) / exact.norm(dim=1)).max() < 0.03
    assert_close(linear(rows)[5:6], linear(rows[5:6]))


@needs_int8
def test_int8_training_gives_float_gradients():
    torch.manual_seed(0)
    layers = torch.nn.Sequential(torch.nn.Linear(64, 32), torch.nn.Linear(64, 48))
    add_lora(layers, 4)
    rows, direction = torch.randn(10, 64, requires_grad=True), torch.randn(10, 80)
    inputs = [rows, *(weight for weight in layers.parameters() if weight.requires_grad)]
    for weight in inputs:
        weight.data.normal_(std=0.1)
    fast, exact = (
        torch.autograd.grad(make(*layers)(rows), inputs, direction)
        for make in (adapted_int8_linear, trainable_linear)
    )
    for ours, theirs in zip(fast, exact, strict=True):
        assert (ours - theirs).norm() < 0.02 * theirs.norm()


def test_slots_are_matched_within_their_role_for_the_best_total():
    gains = np.array([[5.0, 4.0, 9.0], [4.5, 0.0, 9.0], [9.0, 9.0, -3.0], [0.0, 0.0, 0.0]])
    assert assign_slots(gains, ["A", "A", "B", "C"], ["A", "A", "B"]) == {0: 1, 1: 0, 2: 2}
