"""RAMS. Token ends are inclusive."""

import re
from typing import Annotated, Any

from pydantic import BaseModel, Field, StrictInt, StrictStr

from spacy_gtee.formats.record import Id, Name, RawArgument, RawEvent, Record
from spacy_gtee.formats.report import Report

_ROLE_PREFIX = re.compile(r"^evt\d+arg\d+(?=\D)")
_Range = tuple[StrictInt, StrictInt]


class _Passage(BaseModel):
    doc_key: Id | None = None
    source_url: StrictStr | None = None
    sentences: list[list[StrictStr]]
    evt_triggers: list[tuple[StrictInt, StrictInt, Annotated[list[tuple[Name, float]], Field(min_length=1)]]]
    gold_evt_links: list[tuple[_Range, _Range, Name]] = []


def read(data: dict[str, Any], report: Report) -> Record:
    passage = _Passage.model_validate(data)
    record = Record.from_tokens(passage.doc_key, passage.sentences)
    # Other events in the passage are unlabelled, so a trigger model would learn to miss them.
    record.user_data = {"arguments_only": True, "document": passage.source_url or passage.doc_key}
    arguments: dict[_Range, list[RawArgument]] = {(start, end): [] for start, end, _ in passage.evt_triggers}
    for trigger, (start, end), role in passage.gold_evt_links:
        if trigger in arguments:
            mention = record.token_mention(start, end + 1)
            arguments[trigger].append(RawArgument(_ROLE_PREFIX.sub("", role), mention))
        else:
            report.add("lost", "argument of no trigger", role)
    for start, end, types in passage.evt_triggers:
        record.events.append(
            RawEvent(types[0][0], record.token_mention(start, end + 1), arguments[start, end])
        )
    return record
