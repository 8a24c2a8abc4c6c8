"""The pipeline that a command's `--model` option names."""

from typing import TYPE_CHECKING

from spacy_gtee.errors import InputError

if TYPE_CHECKING:
    from spacy.language import Language


def load_pipeline(model: str | None) -> "Language":
    """Load a pipeline by folder or package name. None gives the bundled news extractor."""
    import spacy

    if model is None:
        nlp = spacy.blank("en")
        nlp.add_pipe("gtee_event_extractor")
        return nlp
    try:
        return spacy.load(model)
    except InputError:
        raise
    # An installed package that is no pipeline fails with one of the last three.
    except (OSError, ValueError, ImportError, AttributeError, TypeError) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{model}: not a spaCy pipeline's folder or package: {cause}") from None
