"""PAIE's joint prompts, derived from the ontology's templates."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from spacy_gtee.ontology import EventType, words_of
from spacy_gtee.templates.pieces import Pieces
from spacy_gtee.templates.records import Range

PromptKind = Literal["manual", "concatenated", "soft"]


class JointPrompt(NamedTuple):
    ids: list[int]
    roles: list[str]  # of each slot
    slots: list[Range]  # the tokens of each slot's role name


def joint_prompt(
    name: str,
    kind: EventType,
    style: PromptKind,
    slot_counts: Mapping[str, int],
    pieces: Pieces,
    soft_tokens: Mapping[str, tuple[int, int]],
) -> JointPrompt:
    """`Victor ( and Victor ) defeated …` when manual, else `Victor ( Victor ) Place …`."""
    prompt = JointPrompt(pieces.text(f"{words_of(name)} :"), [], [])
    manual = style == "manual"

    def add_slot(role: str, words: str) -> None:
        before, after = ([token] for token in soft_tokens[role]) if style == "soft" else ([], [])
        start = len(prompt.ids) + len(before)
        prompt.ids.extend(before + pieces.text(words) + after)
        prompt.roles.append(role)
        prompt.slots.append((start, len(prompt.ids) - len(after)))

    roles = kind.slots if manual else kind.roles
    for index, role in enumerate(roles):
        prompt.ids.extend(pieces.text(kind.texts[index]) if manual else [])
        add_slot(role, words_of(role))
        missing = slot_counts.get(role, 1) - prompt.roles.count(role)
        if missing > 0 and role not in roles[index + 1 :]:
            prompt.ids.extend(pieces.text("("))
            for _ in range(missing):
                prompt.ids.extend(pieces.text("and") if manual else [])
                # The prompt is most of the decoder's work, so further slots repeat the last word alone.
                add_slot(role, words_of(role).split()[-1])
            prompt.ids.extend(pieces.text(")"))
    prompt.ids.extend(pieces.text(kind.texts[-1]) if manual else [])
    return prompt
