"""Label Studio's JSON export."""

from collections import defaultdict
from typing import Any, Literal

from pydantic import AliasChoices, BaseModel, Field, StrictInt, StrictStr

from spacy_gtee.errors import InputError
from spacy_gtee.formats.record import Id, Mention, Record
from spacy_gtee.formats.relations import link
from spacy_gtee.formats.report import Report


class _Value(BaseModel):
    start: StrictInt | None = None
    end: StrictInt | None = None
    # A list here is a comment that the annotator typed.
    text: StrictStr | list[StrictStr] | None = None
    labels: list[StrictStr] = []
    choices: list[StrictStr] = []


class _Result(BaseModel):
    id: Id | None = None
    from_name: StrictStr = ""
    value: _Value = _Value()
    from_id: Id | None = None
    to_id: Id | None = None
    direction: Literal["right", "left", "bi"] = "right"
    labels: list[StrictStr] | None = None


class _Annotation(BaseModel):
    result: list[_Result]
    was_cancelled: bool = False
    ground_truth: bool = False


class _Task(BaseModel):
    id: Id | None = None
    data: dict[str, Any]
    annotations: list[_Annotation] = Field(validation_alias=AliasChoices("annotations", "completions"))


def _text(task: _Task, regions: list[_Value]) -> str:
    """The export does not say which field was shown, so take the one that holds most of the quotes."""
    fields = {name: value for name, value in task.data.items() if isinstance(value, str)}
    if not fields:
        raise InputError("data: no field holds a text")
    quotes = [region.text for region in regions[:20] if isinstance(region.text, str)]
    return fields[
        max(fields, key=lambda n: (sum(q in fields[n] for q in quotes), n == "text", len(fields[n])))
    ]


def _chosen(task: _Task, report: Report) -> _Annotation | None:
    kept = [annotation for annotation in task.annotations if not annotation.was_cancelled]
    if not kept:
        report.add("skipped", "task that was cancelled or not annotated")
        return None
    if len(kept) > 1:
        report.add("assumed", "of several annotations, the ground truth or else the last is right")
    return max(reversed(kept), key=lambda annotation: annotation.ground_truth)


def read(data: dict[str, Any], report: Report) -> Record | None:
    if "annotation_id" in data and "annotations" not in data:
        raise InputError("Label Studio's JSON-MIN export has no relations; export as JSON")
    task = _Task.model_validate(data)
    if (annotation := _chosen(task, report)) is None:
        return None
    regions = [
        result for result in annotation.result if result.value.start is not None or result.value.labels
    ]
    record = Record(task.id, _text(task, [region.value for region in regions]), relations=[])
    spans: dict[Any, list[Mention]] = defaultdict(list)
    attributes: dict[Any, dict[str, Any]] = defaultdict(dict)
    for region in regions:
        value = region.value
        quote = value.text if isinstance(value.text, str) else None
        if quote and "\\n" in quote and quote not in record.text:
            quote = quote.replace("\\n", "\n")
        if value.choices:
            attributes[region.id][region.from_name] = (
                value.choices[0] if len(value.choices) == 1 else value.choices
            )
        for label in value.labels or ([] if region.id in spans else [""]):
            spans[region.id].append(
                Mention(value.start, value.end, quote, label, attributes=attributes[region.id])
            )
    spans = {id: [span for span in group if span.label] or group for id, group in spans.items()}
    record.entities = [span for group in spans.values() for span in group]
    for result in annotation.result:
        if result.from_id is not None:
            ends = [result.from_id, result.to_id]
            source, target = reversed(ends) if result.direction == "left" else ends
            for label in result.labels or [""]:
                for start in spans.get(source) or (None,):
                    end = next(iter(spans.get(target, ())), None)
                    link(record, start, end, label, report, directed=result.direction != "bi")
    return record
