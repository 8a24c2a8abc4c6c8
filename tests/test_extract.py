import csv
import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
import rule_pipeline
import spacy
from spacy.tokens import DocBin
from typer.testing import CliRunner

from spacy_gtee.batch import destination, inputs, job, records, worker
from spacy_gtee.cli import app
from spacy_gtee.cli.models import load_pipeline
from spacy_gtee.errors import InputError
from spacy_gtee.formats import read_docs, to_record

ARREST = "Police arrested Zoë."
EVENT = {
    "type": "Arrest",
    "score": 0.9,
    "trigger": {"text": "arrested", "start": 7, "end": 15},
    "attributes": {"realis": "Actual"},
    "arguments": [
        {"role": "Agent", "text": "Police", "start": 0, "end": 6, "score": 0.75},
        {"role": "Person", "text": "Zoë", "start": 16, "end": 19, "score": 0.5},
    ],
}


@pytest.fixture(autouse=True)
def workplace(tmp_path, tmp_path_factory, monkeypatch):
    packages = tmp_path_factory.mktemp("packages")
    rule_pipeline.install(packages)
    monkeypatch.syspath_prepend(packages)
    monkeypatch.setenv("PYTHONPATH", str(packages), prepend=os.pathsep)
    monkeypatch.setenv("RULE_PIPELINE_FOLDER", str(tmp_path))
    monkeypatch.setattr(job, "LOG_SECONDS", float("inf"))
    monkeypatch.chdir(tmp_path)


def extract(*arguments, model=rule_pipeline.NAME, input=None):
    return CliRunner().invoke(app, ["extract", "-m", str(model), *arguments], input, catch_exceptions=False)


def write(name, content):
    if isinstance(content, list):
        content = "".join(json.dumps(record) + "\n" for record in content)
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def parse(output):
    return [
        json.loads(line)
        for line in (output if isinstance(output, bytes) else output.stdout_bytes).splitlines()
    ]


def errors(result):
    return [line for line in result.stderr.splitlines() if line.startswith("error: ")]


def corpus(size, **special):
    texts = [f"Police arrested man{i}. {special.get(f'at{i}', '')}" for i in range(size)]
    return write("in.jsonl", [{"id": i, "text": text, "n": [i]} for i, text in enumerate(texts)])


def test_text_option():
    assert parse(extract("--text", ARREST)) == [{"id": "text:1", "text": ARREST, "events": [EVENT]}]


@pytest.mark.parametrize(
    "name, content",
    [
        ("a.jsonl", f'\ufeff\r\n{{"id": "a", "text": "{ARREST}", "day": "1"}}\r\n\r\n'),
        ("a.json", json.dumps([{"id": "a", "text": ARREST, "day": "1"}], indent=2)),
        ("a.json", json.dumps([{"id": "a", "text": ARREST, "day": "1"}])),
        ("a.csv", f'id, text, day\na, "{ARREST}", 1'),
        ("a.CSV", f"id,text,day\na,{ARREST},1"),
        ("a.csv", f"\ufeffsep=;\r\nOur news;;\r\nID;Text ;day;\r\n;;;\r\na;{ARREST};1;\r\n"),
        ("a.tsv", f'day\ttext\tid\n\n1\t"{ARREST}"\ta\n'),
    ],
)
def test_files_as_people_save_them(name, content):
    assert parse(extract(write(name, content))) == [
        {"id": "a", "day": "1", "text": ARREST, "events": [EVENT]}
    ]


@pytest.mark.parametrize(
    "content, options, ids",
    [
        (f"\ufeff{ARREST}\n{ARREST}", [], ["stdin"]),
        (f"{ARREST}\n\n{ARREST}", ["-", "--from", "lines"], ["stdin:1", "stdin:3"]),
        (f'\n{{"text": "{ARREST}", "id": 0}}\n{{"text": "{ARREST}"}}', ["-"], [0, "stdin:3"]),
        (f"text\n{ARREST}", ["--from", "csv"], ["stdin:2"]),
    ],
)
def test_standard_input(content, options, ids):
    found = parse(extract(*options, input=content.encode()))
    assert [(record["id"], record["events"][0]) for record in found] == [(id, EVENT) for id in ids]


def test_folder_in_order_with_true_offsets():
    text = f"😀  Title\r\n\r\n{ARREST}"
    for name in ("news/b.txt", "news/a/c.txt", "news/.hidden.txt", "news/picture.png"):
        write(name, text)
    result = extract("news", "news/b.txt")
    assert [(r["id"], r["text"]) for r in parse(result)] == [("news/a/c.txt", text), ("news/b.txt", text)]
    assert parse(result)[0]["events"][0]["trigger"]["start"] == text.index("arrested")
    assert "picture.png" in result.stderr and result.exit_code == 0


def test_fields_with_our_names_are_kept():
    write("a.jsonl", [{"key": 5, "body": "", "id": "x", "text": "y", "events": 3}])
    assert parse(extract("a.jsonl", "--text-field", "body", "--id-field", "key")) == [
        {"id": 5, "text": "", "events": [], "input_id": "x", "input_text": "y", "input_events": 3}
    ]


def test_bad_records_are_reported_and_the_rest_processed():
    bad = [
        b'{"text": "cut',
        b"[1]",
        b'{"text": 7}',
        b'{"body": ""}',
        b'{"text": "\xe9"}',
        b'{"text": "FAIL"}',
    ]
    bad += [b'{"text": "\\ud83d"}', b'{"text": "", "id": []}', b"[" * 5000, b'{"text": "%s"}' % (b"!" * 1001)]
    write("a.jsonl", b"\n".join([b'{"text": "first"}', *bad, b'{"text": "last"}']))
    result = extract("a.jsonl", "-o", "out.jsonl")
    assert result.exit_code == 1
    assert [record["text"] for record in parse(Path("out.jsonl").read_bytes())] == ["first", "last"]
    assert {line.split(": ")[2] for line in errors(result)} == {f"line {n}" for n in range(2, 12)}
    assert len(result.stderr.splitlines()) == len(bad) + 1


def test_bad_csv_rows():
    result = extract(write("a.csv", 'id,text\n1,"two\nlines"\n2,a,b\n3\n4,"open\n5,five\n6,"six"\n7,"cut'))
    assert [(r["id"], r["text"]) for r in parse(result)] == [("1", "two\nlines"), ("5", "five"), ("6", "six")]
    assert [line.split(": ")[2] for line in errors(result)] == ["line 4", "line 5", "line 6", "line 9"]


@pytest.mark.parametrize(
    "name, content, cause",
    [
        ("a.txt", " \n", "empty"),
        ("a.jsonl", "", "empty"),
        ("a.jsonl", '{"text": "a"}\n{"text": "b"}'.encode("utf-16"), "UTF-8"),
        ("a.txt", b"fine\ncaf\xe9", "line 2: not UTF-8"),
        ("a.csv", "id,body\n1,x", "--text-field"),
        ("a.csv", "text,Text\n1,x", "two columns"),
        ("a.txt", "word\n" * 50, "over 100 characters"),
        ("a.jsonl", [{"text": "a" * 101}], "at most 100 characters"),
        ("a.jsonl", [{"text": "a" * 300}], "a line may have"),
        ("a.txt", "FAIL", "RuntimeError: no good"),
    ],
)
def test_failed_run_says_why_and_keeps_earlier_output(name, content, cause, monkeypatch):
    for module in (inputs, records):
        monkeypatch.setattr(module, "MAX_CHARACTERS", 100)
    monkeypatch.setattr(inputs, "MAX_RECORD_CHARACTERS", 200)
    result = extract(write(name, content), "-o", write("out.jsonl", "earlier"))
    [message] = result.stderr.splitlines()
    assert result.exit_code == 1 and name in message and cause in message
    assert Path("out.jsonl").read_text() == "earlier" and not list(Path().glob(".*"))


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("in.jsonl -o in.jsonl", "also the output"),
        ("in.jsonl -o link.jsonl", "also the output"),
        (". -o in.jsonl", "also the output"),
        ("in.jsonl -o .", "empty folder"),
        ("in.jsonl -o out.xlsx", "--to"),
        ("missing.txt", "no such file"),
        ("in.jsonl --paie", "bundled"),
        ("in.jsonl --threshold 0.5", "no gtee_event_extractor"),
        ("in.jsonl -m missing", "not a spaCy pipeline"),
    ],
)
def test_refusals(arguments, cause):
    before = Path(corpus(2)).read_bytes()
    Path("link.jsonl").symlink_to("in.jsonl")
    with pytest.raises(InputError, match=cause):
        extract(*arguments.split())
    assert Path("in.jsonl").read_bytes() == before


def test_csv_output():
    write(
        "a.jsonl", [{"id": "=1+1", "text": ARREST, "type": "-5"}, {"id": 2, "text": "It exploded", "x": "@a"}]
    )
    extract("a.jsonl", "-o", "out.csv", "--batch-size", "1")
    with Path("out.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    columns = ("id", "type", "trigger_start", "role", "argument", "attribute_realis", "input_type", "x")
    assert [tuple(row[column] for column in columns) for row in rows] == [
        ("'=1+1", "Arrest", "7", "Agent", "Police", "Actual", "-5", ""),
        ("'=1+1", "Arrest", "7", "Person", "Zoë", "Actual", "-5", ""),
        ("2", "Attack", "3", "", "", "", "", "'@a"),
    ]
    assert extract("a.jsonl", "--to", "csv").stdout_bytes == Path("out.csv").read_bytes()


def test_spacy_output_holds_what_json_lines_does(monkeypatch):
    monkeypatch.setattr(worker, "CACHED_CHARACTERS", 0)
    files = [write("blank.jsonl", [{"text": ""}] * 2), corpus(7)]
    extract(*files, "-o", "out.spacy", "--batch-size", "2")
    assert len(DocBin().from_disk("out.spacy")) == 9
    found = [to_record(doc) for doc in read_docs("out.spacy", spacy.blank("en"))]
    assert json.loads(json.dumps(found)) == parse(extract(*files))


def test_parquet_partitions_replace_earlier_ones(monkeypatch):
    parquet = pytest.importorskip("pyarrow.parquet")
    monkeypatch.setattr(destination, "BATCHES_PER_PARTITION", 2)
    write("out/part-00009.jsonl", "earlier")
    extract(corpus(5), "-o", "out", "--to", "parquet", "--batch-size", "1")
    assert sorted(path.name for path in Path("out").iterdir()) == [f"part-0000{i}.parquet" for i in range(3)]
    rows = parquet.read_table("out").to_pylist()
    assert [(row["id"], json.loads(row["fields"])) for row in rows] == [
        (str(i), {"n": [i]}) for i in range(5)
    ]
    [event] = rows[4]["events"]
    assert (json.loads(event["attributes"]), event["arguments"][1]["text"]) == (EVENT["attributes"], "man4")


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "spacy"])
@pytest.mark.parametrize(
    "options, change, reused", [([], {}, 6), ([], {"at0": "It exploded"}, 4), (["--restart"], {}, 0)]
)
def test_resume(suffix, options, change, reused):
    output = write(f"out.{suffix}", "earlier")
    command = [corpus(10, at7="INTERRUPT"), "--batch-size", "2", "-o"]
    write("interrupt", "")
    assert extract(*command, output).exit_code == 130
    assert Path(output).read_text() == "earlier"
    corpus(10, at7="INTERRUPT", **change)
    result = extract(*command, output, *options)
    assert f"written: 10{f', {reused} of them' if reused else '.'}" in result.stderr
    extract(*command, f"whole.{suffix}")
    assert Path(output).read_bytes() == Path(f"whole.{suffix}").read_bytes()
    assert not list(Path().glob(".*"))


def test_progress(monkeypatch):
    monkeypatch.setattr(job, "LOG_SECONDS", 0)
    assert "so far: 2\n" in extract(corpus(3), "--batch-size", "2").stderr
    assert not extract("in.jsonl", "--quiet").stderr


def test_retraining_changes_the_fingerprint():
    write("model/config.cfg", "")
    settings = worker.Settings(load_pipeline, "model")
    before = settings.fingerprint()
    write("model/weights", "new")
    assert settings.fingerprint() != before


def test_batches_are_bounded_by_count_and_characters():
    sizes = [1, 1, 1, 60_000, 60_000, 200_000, 1]
    found = records.batches((records.Record("", 0, "a" * size) for size in sizes), 3)
    assert [len(batch) for batch in found] == [3, 1, 1, 1, 1]


def test_document_past_spacys_own_limit():
    text = "Nothing happened in Llanfairpwllgwyngyll today. " * 22_000 + ARREST
    [record] = parse(extract(write("long.csv", f"text\n{text}")))
    assert len(text) > 1_000_000 and record["events"][0]["trigger"]["start"] == text.index("arrested")


def test_vocabulary_stops_growing(monkeypatch):
    monkeypatch.setattr(worker, "CACHED_CHARACTERS", 0)
    process = worker.Worker(worker.Settings(load_pipeline, rule_pipeline.NAME))
    before = len(process.nlp.vocab.strings)
    for i in range(50):
        assert f"man{i}".encode() in process([records.Record("", i, f"Police arrested man{i}")]).content
    assert len(process.nlp.vocab.strings) == before


def test_trained_extractor_and_its_settings(trained_path, train_docs, monkeypatch):
    monkeypatch.setattr(worker, "CACHED_CHARACTERS", 0)
    texts = [doc.text for doc in train_docs[:20]]
    command = [write("a.jsonl", [{"text": text} for text in texts]), "--batch-size", "5"]

    def events(*options):
        return [
            e for record in parse(extract(*command, *options, model=trained_path)) for e in record["events"]
        ]

    expected = [
        e for doc in spacy.load(trained_path).pipe(texts, batch_size=5) for e in to_record(doc)["events"]
    ]
    assert events() == expected
    first, *others = sorted({event["type"] for event in expected})
    assert others and {event["type"] for event in events("--types", first)} == {first}
    for option, value in (("--types", "Nonsense"), ("--threshold", "7")):
        with pytest.raises(InputError, match=f"{option}.*{value}"):
            events(option, value)


@pytest.mark.skipif(not find_spec("ray"), reason="needs the ray extra")
def test_ray_loses_and_doubles_nothing_when_a_worker_is_killed(monkeypatch):
    monkeypatch.setenv("RAY_worker_niceness", "0")  # or a busy machine starves the workers
    command = [corpus(300, at150="KILL", at200="FAIL"), "--batch-size", "4"]
    expected = extract(*command).stdout_bytes
    Path("loads").unlink()
    write("kill", "")
    # A process of its own, because Ray takes over signals and logging.
    program = [sys.executable, "-m", "spacy_gtee", "extract", "-m", rule_pipeline.NAME, *command]
    result = subprocess.run(
        [*program, "--ray", "--workers", "2", "-o", "out"], capture_output=True, text=True, timeout=300
    )
    assert result.returncode == 1 and "in.jsonl: line 201: not processed" in result.stderr, result.stderr
    assert not Path("kill").exists() and not result.stdout
    partitions = sorted(Path("out").iterdir())
    assert len(partitions) == 2 and b"".join(path.read_bytes() for path in partitions) == expected
    loads = Path("loads").read_text().split()
    assert 2 <= len(loads) == len(set(loads)) <= 3
