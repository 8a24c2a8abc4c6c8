"""Ontologies as YAML files."""

from pathlib import Path
from typing import Any

import srsly
from pydantic import ValidationError

from spacy_gtee.errors import InputError
from spacy_gtee.ontology.schema import Ontology

BUNDLED = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.yml"))}
MAX_BYTES = 5_000_000


def parse_ontology(data: Any, source: str = "ontology") -> Ontology:
    """Validate an ontology's data. An error names the source, the type and the field."""
    try:
        return Ontology.model_validate(data)
    except ValidationError as error:
        raise InputError.from_validation(source, error) from None


def load_ontology(source: str | Path, _extended_by: tuple[Path, ...] = ()) -> Ontology:
    """Load a bundled ontology by name, or a YAML file by path."""
    path = BUNDLED.get(str(source), Path(source))
    if not path.is_file():
        raise InputError(f"{source}: no such ontology; give a YAML file or one of {', '.join(BUNDLED)}")
    if path.resolve() in _extended_by:
        raise InputError(f"{path}: extends: the file extends itself")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: an ontology may have at most {MAX_BYTES:,} bytes")
    try:
        data = srsly.yaml_loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise InputError(f"{path}: {' '.join(str(error).split())}") from None
    if not isinstance(data, dict):
        raise InputError(f"{path}: expected a mapping with a 'types' field")
    suffix = data.pop("template_suffix", "")
    if parent := str(data.pop("extends", "")):
        parent_source = parent if parent in BUNDLED else path.parent / parent
        inherited = load_ontology(parent_source, (*_extended_by, path.resolve())).model_dump()
        for section in ("types", "attributes"):
            if isinstance(own := data.get(section, {}), dict):
                data[section] = inherited[section] | own
    ontology = parse_ontology(data, str(path))
    if suffix:
        data["types"] = {name: f"{kind.template} {suffix}" for name, kind in ontology.types.items()}
        return parse_ontology(data, str(path))
    return ontology


def save_ontology(ontology: Ontology, path: Path) -> None:
    templates = {name: kind.template for name, kind in ontology.types.items()}
    srsly.write_yaml(path, ontology.model_dump() | {"types": templates})
