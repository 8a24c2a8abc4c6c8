# The bundled model's ontology: ACE's types, each with a Time role and a realis.
version: 1
extends: ace
template_suffix: on <Time>
attributes:
  realis: [actual, generic, other]
