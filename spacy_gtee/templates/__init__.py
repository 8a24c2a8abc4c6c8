"""Prompts, targets and the copy grammar, as plain lists of token ids. No torch and no spaCy."""
