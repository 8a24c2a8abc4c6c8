# The cpu preset with PAIE in place of the tagger, as in the bundled model. PAIE starts from stage 1's
# generator, and needs no further download.
extends: cpu
paie: {prompt: concatenated}
steps:
  paie: {epochs: 2, rate: 5.0e-4}
