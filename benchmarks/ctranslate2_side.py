"""CTranslate2 in place of our generator: the same stage-1 weights and the same subtasks, int8, greedy."""

from tempfile import TemporaryDirectory
from typing import Any

import torch


def use_ctranslate2(extractor: Any) -> None:
    import ctranslate2
    from transformers import PreTrainedTokenizerFast

    from spacy_gtee.nn.paper import plain_model
    from spacy_gtee.nn.triggers import propose
    from spacy_gtee.templates.parser import parse_output

    network, generator = extractor.network, extractor.network.generator
    if network.settings.stage != 1 or not network.settings.architecture.free_generation:
        raise SystemExit(
            "CTranslate2 has no prefixes and generates freely: give stage 1 of the generative preset."
        )
    special = {"bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>", "pad_token": "<pad>"}
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=generator.pieces.tokenizer, **special)
    tokenizer.add_tokens([f"<marker{index}>" for index in range(len(generator.markers))])
    with TemporaryDirectory() as folder:
        model = plain_model(generator)
        model.config._attn_implementation = "eager"
        model.save_pretrained(f"{folder}/plain")
        tokenizer.save_pretrained(f"{folder}/plain")
        ctranslate2.converters.TransformersConverter(f"{folder}/plain").convert(
            f"{folder}/ct2", quantization="int8"
        )
        translator = ctranslate2.Translator(
            f"{folder}/ct2", compute_type="int8", intra_threads=torch.get_num_threads()
        )

    def extract(passages: list) -> list[list]:
        with network.predicting("auto"):
            subtasks = list(propose(network, passages, list(network.type_index.values()))[0])
        sources = [
            tokenizer.convert_ids_to_tokens(network.source(passages[row], kind).ids) for row, kind in subtasks
        ]
        results = translator.translate_batch(
            sources, beam_size=1, max_batch_size=64, max_decoding_length=network.settings.max_output_tokens
        )
        found: list[list] = [[] for _ in passages]
        for (row, kind), result in zip(subtasks, results, strict=True):
            ids = tokenizer.convert_tokens_to_ids(result.hypotheses[0])[len(generator.pieces.opening) :]
            found[row] += parse_output(
                network.templates[kind], network.word_pieces(passages[row]), ids, [0] * len(ids)
            )
        return found

    extractor._extract = extract
