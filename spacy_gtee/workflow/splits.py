"""Which documents are for training, development and test."""

import random
import re
from pathlib import Path

from spacy.tokens import Doc

from spacy_gtee.errors import InputError

SPLITS = ("train", "dev", "test")
UNNAMED = "other"
HELD_OUT_SHARE = 0.15
SEED = 0
_WORDS = {"training": "train", "val": "dev", "valid": "dev", "validation": "dev", "devel": "dev"}
_WORDS |= {"development": "dev", "testing": "test"} | {split: split for split in SPLITS}

Splits = dict[str, list[Doc]]


def split_of(path: Path) -> str:
    """The split that a name such as `dev.oneie.json` or `my_train` says."""
    named = {_WORDS[word] for word in re.findall("[a-z]+", path.name.lower()) if word in _WORDS}
    return named.pop() if len(named) == 1 else UNNAMED


def split_by_lists(docs: list[Doc], folder: Path) -> Splits:
    """Follow `train.txt`, `dev.txt` and `test.txt`, which name one document on each line."""
    by_id = {str(doc.user_data["id"]): doc for doc in docs}
    splits: Splits = {}
    for split in SPLITS:
        path = folder / f"{split}.txt"
        ids = [Path(name).stem for name in path.read_text(encoding="utf-8-sig").split()]
        if missing := [id for id in ids if id not in by_id]:
            raise InputError(f"{path}: {len(missing)} of its documents are missing, such as {missing[0]}")
        splits[split] = [by_id.pop(id) for id in dict.fromkeys(ids)]
    return splits | {UNNAMED: list(by_id.values())}


def complete(found: Splits) -> Splits:
    """Hold documents out for each split that is missing. Parts of one document stay together."""
    found = {name: docs for name, docs in found.items() if docs}
    source = next(name for name in ("train", UNNAMED, "dev", "test") if name in found)
    pool = found.pop(source)
    if left_out := found.pop(UNNAMED, None):
        print(f"Documents left out, as they belong to no split: {len(left_out):,}")
    if not (missing := [split for split in SPLITS[1:] if split not in found]):
        return {"train": pool, "dev": found["dev"], "test": found["test"]}
    keys = [str(doc.user_data.get("document", doc.user_data["id"])) for doc in pool]
    shuffled = sorted(set(keys))
    if len(shuffled) <= len(missing):
        raise InputError(f"{len(shuffled)} documents are too few to hold out {' and '.join(missing)} data")
    random.Random(SEED).shuffle(shuffled)
    size = max(1, round(HELD_OUT_SHARE * len(shuffled)))
    held_out = {key: missing[index // size] for index, key in enumerate(shuffled[: size * len(missing)])}
    for key, doc in zip(keys, pool, strict=True):
        found.setdefault(held_out.get(key, "train"), []).append(doc)
    shares = " and ".join(f"{HELD_OUT_SHARE:.0%} for {split}" for split in missing)
    origin = "the data" if source == UNNAMED else f"the {source} data"
    print(f"Split {origin} by document, with seed {SEED}: {shares}, the rest for train")
    return {split: found[split] for split in SPLITS}
