title: spacy-gtee
description: Train an event extraction pipeline. docs/training.md explains each step.

vars:
  # news, phee, casie, wikievents, rams, ace05, ere, or the name of your own folder in assets/
  corpus: news
  # a file in configs/presets/
  preset: cpu
  # a GPU's number, or -1 for the CPU
  gpu: -1
  # a YAML file or a bundled ontology's name; by default the corpus's own, or one drafted from it
  ontology: ""
  # a trained pipeline to start from, such as one to which this corpus adds types
  base: ""
  version: "0.1.0"

directories: [assets, configs, corpus, training, metrics, packages]

workflows:
  all:
    - find-data
    - convert
    - train-classifier
    - train-stage1
    - train-stage2
    - train-stage3
    - train-paie
    - assemble
    - evaluate

commands:
  - name: fetch
    help: Download a public corpus, or whichever of its files are missing or altered
    script:
      - python -m spacy_gtee workflow fetch ${vars.corpus}

  - name: find-data
    help: Download a public corpus unless assets/ has a folder for it
    script:
      - python -m spacy_gtee workflow fetch ${vars.corpus} --only-if-absent

  - name: convert
    help: Convert the corpus to .spacy files and an ontology
    script:
      - python -m spacy_gtee workflow convert ${vars.corpus} --ontology "${vars.ontology}"
    deps:
      - assets/${vars.corpus}
    outputs:
      - corpus/${vars.corpus}

  - name: train-classifier
    help: Train the irrelevance classifier, if enough sentences have no event
    script:
      - python -m spacy_gtee workflow train ${vars.corpus} classifier --preset ${vars.preset} --gpu ${vars.gpu}
    deps:
      - corpus/${vars.corpus}
      - configs/classifier.cfg
      - configs/presets
    outputs:
      - training/${vars.corpus}/classifier/done.json

  - name: train-stage1
    help: Train the generator and the trigger selector (GTEE-Base)
    script:
      - python -m spacy_gtee workflow train ${vars.corpus} stage1 --preset ${vars.preset} --gpu ${vars.gpu} --base "${vars.base}"
    deps:
      - corpus/${vars.corpus}
      - configs/extractor.cfg
      - configs/presets
    outputs:
      - training/${vars.corpus}/stage1/done.json

  - name: train-stage2
    help: Train the type-specific prefixes (GTEE-StaPref)
    script:
      - python -m spacy_gtee workflow train ${vars.corpus} stage2 --preset ${vars.preset} --gpu ${vars.gpu}
    deps:
      - corpus/${vars.corpus}
      - configs/extractor.cfg
      - configs/presets
      - training/${vars.corpus}/stage1/done.json
    outputs:
      - training/${vars.corpus}/stage2/done.json

  - name: train-stage3
    help: Train the dynamic prefix (GTEE-DynPref)
    script:
      - python -m spacy_gtee workflow train ${vars.corpus} stage3 --preset ${vars.preset} --gpu ${vars.gpu}
    deps:
      - corpus/${vars.corpus}
      - configs/extractor.cfg
      - configs/presets
      - training/${vars.corpus}/stage2/done.json
    outputs:
      - training/${vars.corpus}/stage3/done.json

  - name: train-paie
    help: Train the argument tagger, or PAIE if the preset says so
    script:
      - python -m spacy_gtee workflow train ${vars.corpus} paie --preset ${vars.preset} --gpu ${vars.gpu} --base "${vars.base}"
    deps:
      - corpus/${vars.corpus}
      - configs/paie.cfg
      - configs/presets
      - training/${vars.corpus}/stage1/done.json
    outputs:
      - training/${vars.corpus}/paie/done.json

  - name: assemble
    help: Put the components that help on the dev set into one pipeline
    script:
      - python -m spacy_gtee workflow assemble ${vars.corpus} --gpu ${vars.gpu}
    deps:
      - training/${vars.corpus}/classifier/done.json
      - training/${vars.corpus}/stage3/done.json
      - training/${vars.corpus}/paie/done.json
    outputs:
      - training/${vars.corpus}/assembled.json
      - training/${vars.corpus}/model-best/meta.json

  - name: evaluate
    help: Score each step and the finished pipeline on the test set
    script:
      - python -m spacy_gtee workflow evaluate ${vars.corpus} --gpu ${vars.gpu}
    deps:
      - corpus/${vars.corpus}/test.spacy
      - training/${vars.corpus}/assembled.json
    outputs:
      - metrics/${vars.corpus}/final.json

  - name: package
    help: Build a wheel of the finished pipeline in packages/
    script:
      - python -m spacy package training/${vars.corpus}/model-best packages --version ${vars.version} --build wheel --force
    deps:
      - training/${vars.corpus}/assembled.json

  - name: bundle
    help: Replace the package's bundled model with the one in training/news
    script:
      - python -m spacy_gtee workflow bundle news spacy_gtee/bundled
    deps:
      - training/news/assembled.json

  - name: experiment-stages
    help: Table 5 of the paper - base, static prefix and dynamic prefix
    script:
      - python -m spacy_gtee workflow experiment ${vars.corpus} stages --preset ${vars.preset} --gpu ${vars.gpu}
    deps:
      - training/${vars.corpus}/stage3/done.json

  - name: experiment-classifier
    help: Table 7 - no, trained and gold classifier, with and without the selector
    script:
      - python -m spacy_gtee workflow experiment ${vars.corpus} classifier --preset ${vars.preset} --gpu ${vars.gpu}
    deps:
      - training/${vars.corpus}/stage3/done.json

  - name: experiment-transfer
    help: Table 6 - new types with and without transfer
    script:
      - python -m spacy_gtee workflow experiment ${vars.corpus} transfer --preset ${vars.preset} --gpu ${vars.gpu}
    deps:
      - corpus/${vars.corpus}

  - name: experiment-prefix-length
    help: Stages 2 and 3 at several prefix lengths
    script:
      - python -m spacy_gtee workflow experiment ${vars.corpus} prefix-length --preset ${vars.preset} --gpu ${vars.gpu}
    deps:
      - training/${vars.corpus}/stage3/done.json
