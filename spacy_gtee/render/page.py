"""The page as a whole."""

from base64 import b64encode
from collections import Counter
from collections.abc import Iterable
from hashlib import sha256
from html import escape
from importlib.resources import files
from itertools import count
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from spacy.tokens import Doc

from spacy_gtee.render.cards import Card
from spacy_gtee.render.layout import lay_out
from spacy_gtee.render.limits import within_limits
from spacy_gtee.scoring.pairing import pair_docs

# Steps of this angle keep any number of hues apart.
_GOLDEN_ANGLE = 137.5
_TEMPLATES = Environment(
    loader=PackageLoader("spacy_gtee.render", "."),
    autoescape=True,
    trim_blocks=True,
    undefined=StrictUndefined,
)


class Page(str):
    """An HTML document. A notebook shows it in a frame, which keeps its styles and script apart."""

    def _repr_html_(self) -> str:
        style = "width:100%;height:40rem;max-height:40rem;border:0"
        return f'<iframe title="Events" style="{style}" srcdoc="{escape(self)}"></iframe>'

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        # Otherwise a saved notebook holds the page twice.
        printer.text(f"<HTML page of {len(self):,} characters>")


def _types(cards: list[Card]) -> dict[str, dict[str, Any]]:
    """Commonest first, so that the types seen most get the hues furthest apart."""
    counts = Counter(card.type_key for card in cards)
    names = {card.type_key: card.event.type for card in reversed(cards)}
    return {
        key: {"name": names[key], "count": counts[key], "number": n, "hue": (250 + n * _GOLDEN_ANGLE) % 360}
        for n, (key, _) in enumerate(counts.most_common())
    }


def render(docs: Doc | Iterable[Doc], gold: Doc | Iterable[Doc] | None = None) -> Page:
    """The Docs' events as an HTML string that also displays itself in a notebook.

    With `gold`, each Doc stands beside its gold Doc, found by `user_data["id"]` or else by order.

    >>> Path("events.html").write_text(render(nlp.pipe(texts)), encoding="utf-8")
    """
    sides = [
        within_limits([side] if isinstance(side, Doc) else side) for side in (docs, gold) if side is not None
    ]
    groups = list(zip(sides[0])) if gold is None else pair_docs(sides[0], sides[1])
    numbers = count()
    articles = [lay_out(group, n, numbers) for n, group in enumerate(groups, 1)]
    cards = [card for article in articles for side in article.sides for card in side]
    predicted = [card.event for article in articles for card in article.sides[0]]
    style, script = (files(__package__).joinpath(name).read_text("utf-8") for name in ("page.css", "page.js"))
    html = _TEMPLATES.get_template("page.html.jinja").render(
        articles=articles,
        types=_types(cards),
        compared=gold is not None,
        scored=any(event.score < 1 or any(a.score < 1 for a in event.arguments) for event in predicted),
        any_unreal=any(card.unreal for card in cards),
        style=style,
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )
    return Page(html)
