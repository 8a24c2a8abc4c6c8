"""The settings of each architecture. The defaults are the bundled news model's."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator


class Architecture(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class GTEEArchitecture(Architecture):
    backbone: str = "facebook/bart-base"
    context_encoder: str = "distilbert/distilroberta-base"
    decoder_layers: int | None = Field(default=3, ge=1)
    lora_rank: int = Field(default=16, ge=0)
    prefix_length: int = Field(default=8, ge=1)
    prefix_width: int = Field(default=64, ge=8, multiple_of=8)
    template_in_prompt: bool = False
    free_generation: bool = False
    join_with_and: bool = False
    negative_ratio: float = Field(default=0.3, ge=0)
    negative_share: float | None = Field(default=None, ge=0, le=1)


class PAIEArchitecture(Architecture):
    backbone: str = "facebook/bart-base"
    decoder_layers: int | None = Field(default=3, ge=1)
    lora_rank: int = Field(default=16, ge=0)
    prompt: Literal["manual", "concatenated", "soft"] = "concatenated"
    decode_window: bool = False
    window_words: int = Field(default=250, ge=1)
    reach: float = Field(default=0.99, gt=0, le=1)
    tagger: str | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        given = self.model_dump(exclude_defaults=True).keys()
        if self.tagger and (unused := given & {"backbone", "decoder_layers", "prompt", "decode_window"}):
            raise ValueError(f"{min(unused)} has no effect with a tagger")
        return self

    def can_learn_from(self, extractor: GTEEArchitecture) -> bool:
        shared = {"backbone", "decoder_layers", "lora_rank"}
        return not self.tagger and self.model_dump(include=shared) == extractor.model_dump(include=shared)
