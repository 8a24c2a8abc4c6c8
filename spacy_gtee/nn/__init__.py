"""The networks, in torch. No spaCy."""
