# The cpu preset, also trained over the full vocabulary with the paper's prompt, so that
# `decoding = "paper"` works on the same weights.
extends: cpu
extractor: {free_generation: true}
