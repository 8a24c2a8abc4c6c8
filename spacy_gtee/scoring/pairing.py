"""Which predicted document belongs to which gold one."""

from collections import Counter
from collections.abc import Iterable
from os.path import commonprefix

from spacy.tokens import Doc

from spacy_gtee.errors import InputError


def check_text(predicted: Doc, gold: Doc, place: str) -> None:
    # Offsets stay comparable when one side has lost the space after its last token.
    texts = [predicted.text.rstrip(), gold.text.rstrip()]
    if texts[0] != texts[1]:
        at = len(commonprefix(texts))
        ours, theirs = (text[at : at + 20] for text in texts)
        raise InputError(f"{place}: the text differs from gold at character {at}: {ours!r}, not {theirs!r}")


def _ids(docs: list[Doc]) -> list[str]:
    """Empty unless every document has an id."""
    ids = [doc.user_data.get("id") for doc in docs]
    return [] if None in ids else list(map(str, ids))


def _check_ids(predicted: list[str], gold: list[str], source: str) -> None:
    faults = {
        "occurs more than once": [name for name, count in Counter(predicted).items() if count > 1],
        "occurs more than once in gold": [name for name, count in Counter(gold).items() if count > 1],
        "is in gold but has no prediction": sorted(set(gold) - set(predicted)),
        "is not in gold": sorted(set(predicted) - set(gold)),
    }
    for fault, names in faults.items():
        if names:
            others = f" (and {len(names) - 1} more)" if len(names) > 1 else ""
            raise InputError(f"{source}: id {names[0]!r}{others} {fault}")


def pair_docs(
    predicted_docs: Iterable[Doc], gold_docs: Iterable[Doc], source: str = "predictions"
) -> list[tuple[Doc, Doc]]:
    """(predicted, gold) in gold's order: by id where both sides use the same ids, else by order."""
    predictions, golds = list(predicted_docs), list(gold_docs)
    predicted_ids, gold_ids = _ids(predictions), _ids(golds)
    if predicted_ids != gold_ids and not set(predicted_ids).isdisjoint(gold_ids):
        _check_ids(predicted_ids, gold_ids, source)
        by_id = dict(zip(predicted_ids, predictions, strict=True))
        predictions = [by_id[name] for name in gold_ids]
    if len(predictions) != len(golds):
        raise InputError(
            f"{source}: {len(predictions)} documents for gold's {len(golds)}, and no ids to pair them by"
        )
    pairs = list(zip(predictions, golds, strict=True))
    for number, (predicted, gold) in enumerate(pairs, 1):
        check_text(predicted, gold, f"{source}: document {gold.user_data.get('id', number)}")
    return pairs
