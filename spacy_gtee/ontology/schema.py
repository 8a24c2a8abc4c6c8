"""What a valid ontology is."""

import re
from functools import cached_property
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StrictBool, StrictStr, field_validator, model_validator

_SLOT = re.compile(r"<([^<>]*)>")


def type_key(name: str) -> str:
    """What all spellings of one type share: `Life.Die`, `Life:Die` and `life:die` have the same key."""
    return re.sub(r"[.:_/\s-]+", ":", name).casefold()


def words_of(name: str) -> str:
    """A type or role name as words: `Treatment.TimeElapsed` gives `Treatment Time Elapsed`."""
    return " ".join(re.sub(r"(?<=[a-z])(?=[A-Z])|[.:_/<>-]", " ", name).split()) or name


class EventType(BaseModel):
    """One type. Its template is a sentence with a `<Role>` slot for each role."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    template: StrictStr

    @model_validator(mode="before")
    @classmethod
    def _accept_bare_template(cls, value: Any) -> Any:
        return {"template": value} if isinstance(value, str) else value

    @field_validator("template")
    @classmethod
    def _check_slots(cls, template: str) -> str:
        parts = [part.strip() for part in _SLOT.split(template)]
        texts, slots = parts[::2], parts[1::2]
        if any("<" in text or ">" in text for text in texts):
            raise ValueError("a '<' or '>' has no partner; write each slot as <Role>")
        if not all(slots):
            raise ValueError("a slot is empty; write each slot as <Role>")
        for before, text, after in zip(slots, texts[1:], slots[1:], strict=False):
            if not text:
                raise ValueError(f"put at least one word between <{before}> and <{after}>")
        return template

    @cached_property
    def slots(self) -> list[str]:
        """The role of each slot, in order. A role may have several."""
        return [slot.strip() for slot in _SLOT.findall(self.template)]

    @cached_property
    def texts(self) -> list[str]:
        """The fixed words before each slot, and after the last."""
        return [text.strip() for text in _SLOT.split(self.template)[::2]]

    @cached_property
    def roles(self) -> list[str]:
        return list(dict.fromkeys(self.slots))


class Ontology(BaseModel):
    """Event types by name, and the values of each categorical attribute."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    version: Literal[1] = 1
    types: dict[StrictStr, EventType] = Field(min_length=1)
    attributes: dict[StrictStr, list[StrictBool | StrictStr]] = {}

    @model_validator(mode="after")
    def _check_distinct(self) -> Self:
        for name in self.types:
            if (twin := self.find(name)) != name:
                raise ValueError(f"types: {name!r} and {twin!r} are two spellings of one type")
        for name, values in self.attributes.items():
            if len(values) < 2 or len(set(values)) < len(values):
                raise ValueError(f"attributes: {name}: list two or more values, each once")
        return self

    @cached_property
    def _names_by_key(self) -> dict[str, str]:
        return {type_key(name): name for name in self.types}

    def find(self, name: str) -> str | None:
        """This ontology's spelling of a type, or None when it has no such type."""
        return self._names_by_key.get(type_key(name))

    def attribute_value(self, name: str, attributes: dict[str, Any]) -> Any:
        """An event's value for a declared attribute. A missing yes-or-no mark is False; others are None."""
        return attributes.get(name, False if False in self.attributes[name] else None)
