# The cpu preset, also trained over the full vocabulary, so that `decoding = "paper"` works on the
# same weights. Free generation needs the whole decoder: cut short, it no longer copies faithfully.
extends: cpu
extractor: {free_generation: true, decoder_layers: null}
steps:
  stage1: {epochs: 2}
