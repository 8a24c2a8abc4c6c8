from spacy_gtee.cli import main

main()
