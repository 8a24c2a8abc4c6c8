"""The head word of a span: from the parse where the Doc has one, otherwise by a rule for English."""

from spacy.tokens import Span, Token

_OPENS_MODIFIER = frozenset(
    "about after against among at before between by during for from in including into near of on over than "
    "that through to under where which who whom whose with within without , ; : ( [ – —".split()
)
_POSSESSIVES = frozenset(["'s", "’s"])


def core(span: Span) -> Span:
    """The span up to what follows its head: `the old mayor` in `the old mayor of Rome, who left`."""
    seen_word = False
    for token in span:
        # In `stand-in` and `over-the-counter` the preposition is part of a word.
        joined = token.i > span.start and not token.nbor(-1).whitespace_ and token.is_alpha
        if seen_word and token.lower_ in _OPENS_MODIFIER and not joined:
            return span.doc[span.start : token.i]
        seen_word = seen_word or (is_word(token) and token.lower_ not in _OPENS_MODIFIER)
    return span


def is_word(token: Token) -> bool:
    return not (token.is_punct or token.is_space or token.lower_ in _POSSESSIVES)


def head_word(span: Span) -> Token:
    if span[0].dep:
        return span.root
    return next((token for token in reversed(core(span)) if is_word(token)), span[-1])
