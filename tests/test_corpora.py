import hashlib
import json
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest
import spacy
import srsly

from spacy_gtee.errors import InputError
from spacy_gtee.formats import read_docs, write_docs
from spacy_gtee.ontology import load_ontology
from spacy_gtee.workflow.catalogue import describe
from spacy_gtee.workflow.corpora import fetch, prepare

ASSETS = Path(__file__).parents[1] / "assets"
SAMPLES = Path(__file__).parent / "fixtures" / "formats"
NLP = spacy.blank("en")


@pytest.fixture
def assets(tmp_path):
    (tmp_path / "assets").mkdir()
    shutil.copy(ASSETS / "corpora.yml", tmp_path / "assets")
    return tmp_path / "assets"


def put(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


def deaths(ids, kind="Life.Die", role="Victim"):
    event = {"type": kind, "trigger": {"text": "died"}, "arguments": [{"role": role, "text": "He"}]}
    return [{"id": str(id), "text": f"He died {id}", "events": [event]} for id in ids]


def sample(name, **changes):
    return json.loads((SAMPLES / name).read_bytes()) | changes


def prepared(name, assets, ontology=None):
    prepare(name, assets, assets.parent / "out", ontology)
    return [list(read_docs(assets.parent / f"out/{split}.spacy", NLP)) for split in ("train", "dev", "test")]


def ids(splits):
    return [[doc.user_data["id"] for doc in docs] for docs in splits]


def test_named_files_are_respelt_and_slotless_roles_reported(assets, capsys):
    for number, name in enumerate(["train.oneie.json", "valid.jsonl", "test/part.jsonl"]):
        put(assets / "ace05" / name, *deaths([number], role="Time-Within"))
    splits = prepared("ace05", assets)
    assert ids(splits) == [["0"], ["1"], ["2"]]
    assert splits[0][0]._.events[0].type == "Life:Die"
    assert "Roles without a slot: Life:Die Time-Within (3)" in capsys.readouterr().out


def test_a_lone_file_is_split_by_document_the_same_way_each_time(assets, capsys):
    windows = [sample("oneie.json", doc_id=n // 2, sent_id=n) for n in range(40)]
    put(assets / "mine/dev.json", *windows)
    put(assets / "mine/dev.coref.jsonlines", {"doc_key": "a", "clusters": []})
    first = ids(prepared("mine", assets))
    assert list(map(len, first)) == [28, 6, 6]
    assert sum(len({id // 2 for id in split}) for split in first) == 20
    assert ids(prepared("mine", assets)) == first
    assert "Split the dev data by document" in capsys.readouterr().out
    assert list(load_ontology(assets.parent / "out/ontology.yml").types) == ["Arrest"]


def test_only_the_missing_split_is_held_out(assets):
    put(assets / "mine/train.jsonl", *deaths(range(20)))
    put(assets / "mine/test.jsonl", *deaths(["t"]))
    train, dev, test = ids(prepared("mine", assets))
    assert (len(train), len(dev), test) == (17, 3, ["t"])


def test_a_brat_folder_with_a_document_called_test(assets):
    put(assets / "in.jsonl", *deaths([*range(19), "blood-test"]))
    write_docs(read_docs(assets / "in.jsonl", NLP), assets / "mine")
    assert list(map(len, prepared("mine", assets))) == [14, 3, 3]


def test_the_ontology_given_beats_the_folders_which_beats_the_bundled(assets):
    put(assets / "ace05/all.jsonl", *deaths(range(3)))
    (assets / "ace05/ontology.yml").write_text("types: {life_die: <Victim> died}")
    assert prepared("ace05", assets)[0][0]._.events[0].type == "life_die"
    with pytest.raises(InputError, match="the ontology has no type 'Life.Die'"):
        prepared("ace05", assets, "phee")


@pytest.mark.parametrize(
    ("name", "files", "message"),
    [
        ("ere", {}, "LDC licence"),
        ("phee", {}, "fetch"),
        ("mine", {"all.jsonl": deaths(range(2))}, "too few"),
        ("mine", {"train.jsonl": [{"text": "a"}], "dev.jsonl": deaths(range(9))}, "train.jsonl: line 1"),
        ("mine", {"train.jsonl": deaths(range(9)), "dev.jsonl": []}, "dev.jsonl: holds no"),
    ],
)
def test_faults(name, files, message, assets):
    for file, records in files.items():
        put(assets / name / file, *records)
    with pytest.raises(InputError, match=message):
        prepared(name, assets)


def test_declared_marks_are_copied_from_a_second_edition(assets):
    put(assets / "phee/train.json", *(sample("eeqa.json", id=id) for id in "abc"))
    put(assets / "phee/nested/train.json", *(sample("phee.json", id=id) for id in "abc"))
    (assets / "phee/ontology.yml").write_text(
        "types: {Arrest: by <Agent>}\nattributes: {Negated: [false, true]}"
    )
    assert [docs[0]._.events[0].attributes for docs in prepared("phee", assets)] == [{"Negated": True}] * 3


def test_an_archive_with_split_lists_and_a_typo(assets, tmp_path):
    (assets / "casie/split1").mkdir(parents=True)
    for split in ("train", "dev", "test"):
        article = sample("casie.json", sourcefile=f"{split}1.txt")
        article["cyberevent"]["hopper"][0]["events"][0]["realis"] = "General"
        put(tmp_path / f"repo/CASIE-1/data/annotation/{split}1.json", article)
        (assets / f"casie/split1/{split}.txt").write_text(f"{split}1.txt\r\n")
    (tmp_path / "repo/CASIE-1/other.json").write_text("{")
    shutil.make_archive(assets / "casie/annotation", "gztar", tmp_path / "repo")
    splits = prepared("casie", assets)
    assert ids(splits) == [["train1"], ["dev1"], ["test1"]]
    assert splits[0][0]._.events[0].attributes == {"realis": "Generic"}


def test_an_archive_that_holds_the_splits(assets, tmp_path, capsys):
    for split in ("train", "dev", "test"):
        put(tmp_path / f"all/RAMS_1.0c/data/{split}.jsonlines", sample("rams.jsonlines", doc_key=split))
    put(assets / "rams/dev.jsonlines", sample("rams.jsonlines"))
    shutil.make_archive(assets / "rams/RAMS_1.0c", "gztar", tmp_path / "all")
    assert ids(prepared("rams", assets)) == [["train"], ["dev"], ["test"]]
    assert "train argument models on it" in capsys.readouterr().out


def test_the_catalogue_is_valid():
    entries = [describe(name, ASSETS) for name in srsly.read_yaml(ASSETS / "corpora.yml")]
    assert all(load_ontology(entry.ontology).types for entry in entries if entry.ontology)
    assert all(d.url.startswith("https://") for entry in entries for d in entry.downloads.values())


@pytest.fixture
def offer(assets, tmp_path, monkeypatch):
    """Serves one file on the loopback interface, and lists it as the corpus `mine`."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *args):
            requests.append(self.path)

    (tmp_path / "data").write_bytes(b"right")
    server = HTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()

    def offer(name, content):
        checksum = content and hashlib.sha256(content).hexdigest()
        download = {"url": f"http://127.0.0.1:{server.server_port}/{name}", "sha256": checksum}
        srsly.write_yaml(assets / "corpora.yml", {"mine": {"downloads": {"sub/data": download}}})
        return requests

    yield offer
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize("content", [b"right", None])
def test_a_file_is_fetched_once(content, offer, assets):
    requests = offer("data", content)
    fetch("mine", assets)
    fetch("mine", assets)
    assert ((assets / "mine/sub/data").read_bytes(), requests) == (b"right", ["/data"])


def test_an_altered_file_is_fetched_again_and_kept(offer, assets):
    offer("data", b"right")
    put(assets / "mine/sub/data", 1)
    fetch("mine", assets)
    found = {path.name: path.read_text() for path in (assets / "mine/sub").iterdir()}
    assert found == {"data": "right", ".data.old": "1\n"}


@pytest.mark.parametrize(("name", "message"), [("data", "checksum"), ("absent", "404")])
def test_a_failed_download_leaves_nothing(name, message, offer, assets):
    offer(name, b"other")
    with pytest.raises(InputError, match=message):
        fetch("mine", assets)
    assert not list((assets / "mine/sub").iterdir())
