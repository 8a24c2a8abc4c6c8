"""The head word of a span: from the parse where the Doc has one, otherwise by a rule for English."""

from spacy.tokens import Span, Token

_OPENS_MODIFIER = frozenset(
    """about after against among at before between by during for from in including into near of on over than
    that through to under where which who whom whose with within without , ; : ( [ – —""".split()  # noqa: SIM905
)
_POSSESSIVES = ("'s", "’s")


def is_word(token: Token) -> bool:
    return not (token.is_punct or token.is_space or token.lower_ in _POSSESSIVES)


def core(span: Span) -> Span:
    """The span up to what follows its head: `the old mayor` in `the old mayor of Rome, who left`."""
    seen_word = False
    for token in span:
        # In `stand-in` and `over-the-counter` the preposition is part of a word.
        joined = seen_word and token.is_alpha and not token.nbor(-1).whitespace_
        if token.lower_ not in _OPENS_MODIFIER or joined:
            seen_word = seen_word or is_word(token)
        elif seen_word:
            return span.doc[span.start : token.i]
    return span


def head_word(span: Span) -> Token:
    if not span[0].dep:
        return next((token for token in reversed(core(span)) if is_word(token)), span[-1])
    root = span.root
    # `in Mexico` is about Mexico.
    objects = (child for child in root.rights if child.dep_ == "pobj" and child.i < span.end)
    return next(objects, root)


def is_coordinated(span: Span) -> bool:
    """Whether the span lists several things, as `Ann and Bob` does, so that no one head stands for it."""
    if span[0].dep:
        return any(span.start <= other.i < span.end for other in head_word(span).conjuncts)
    return any(token.lower_ in ("and", "or") for token in core(span))
