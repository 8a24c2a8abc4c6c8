from pathlib import Path

from setuptools import find_packages, setup

FACTORIES = "spacy_gtee.factories"

setup(
    name="spacy-gtee",
    version="0.1.0",
    description="Event extraction for spaCy",
    long_description=Path(__file__).with_name("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="MIT",
    python_requires=">=3.11",
    packages=find_packages(include=["spacy_gtee*"]),
    package_data={
        "spacy_gtee": ["py.typed", "bundled/*/*", "ontology/*.yml"],
        "spacy_gtee.render": ["*.html", "*.jinja", "*.css", "*.js"],
    },
    install_requires=[
        "jinja2>=3.1,<4",
        "numpy>=1.26,<3",
        "peft>=0.18,<1",
        "pydantic>=2.7,<3",
        "safetensors>=0.5,<1",
        "scipy>=1.11,<2",
        "spacy>=3.8.21,<4",
        "spacy-transformers>=2.0.3,<3",
        "srsly>=2.5,<3",
        "thinc>=10,<11",
        "tokenizers>=0.22,<1",
        "torch>=2.11,<3",
        "tqdm>=4.66,<5",
        "transformers>=5.17,<6",
        "typer>=0.15,<1",
    ],
    extras_require={
        "ray": ["ray[data]>=2.40,<2.64"],
        "benchmarks": ["ctranslate2>=4.5,<5", "matplotlib>=3.8,<4", "psutil>=6"],
        "dev": ["hypothesis", "import-linter", "mypy", "playwright", "pytest", "ruff"],
    },
    entry_points={
        "console_scripts": ["spacy-gtee = spacy_gtee.cli:main"],
        "spacy_factories": [
            f"gtee_irrelevance = {FACTORIES}:make_irrelevance",
            f"gtee_event_extractor = {FACTORIES}:make_extractor",
            f"paie_argument_extractor = {FACTORIES}:make_paie",
            f"gtee_event_linker = {FACTORIES}:make_linker",
        ],
        "spacy_architectures": [
            f"spacy-gtee.GTEE.v1 = {FACTORIES}:build_gtee",
            f"spacy-gtee.PAIE.v1 = {FACTORIES}:build_paie",
            f"spacy-gtee.SentenceClassifier.v1 = {FACTORIES}:build_sentence_classifier",
        ],
        "spacy_readers": [f"spacy-gtee.Corpus.v1 = {FACTORIES}:make_corpus"],
    },
)
