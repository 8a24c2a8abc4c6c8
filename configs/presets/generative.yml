# The cpu preset, also trained over the full vocabulary, so that
# `decoding = "paper"` works on the same weights.
extends: cpu
extractor: {free_generation: true}
