"""Reading a span group after tokens were merged, which leaves its token indexes stale."""

from struct import Struct

import srsly
from spacy.tokens import Span, SpanGroup

# How spaCy saves a span: id, kb_id and label, then the first and last token, then the character offsets.
_SAVED_SPAN = Struct(">QQQllll")


def _realign(group: SpanGroup) -> None:
    saved = srsly.msgpack_loads(group.to_bytes())
    for index, packed in enumerate(saved["spans"]):
        *names, _, _, start_char, end_char = _SAVED_SPAN.unpack(packed)
        span = group.doc.char_span(start_char, end_char, alignment_mode="expand") or group.doc[:0]
        saved["spans"][index] = _SAVED_SPAN.pack(*names, span.start, span.end, span.start_char, span.end_char)
    group.from_bytes(srsly.msgpack_dumps(saved))


def stored_span(group: SpanGroup, index: int) -> Span:
    """`group[index]`, which spaCy refuses when a stale index lies past the end of the shortened Doc."""
    try:
        return group[index]
    except IndexError:
        # Only the saved form still gives the character offsets.
        _realign(group)
        return group[index]
