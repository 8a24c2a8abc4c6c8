# The corpora that the workflow knows by name. docs/formats.md explains the fields.
# Any other name is a corpus of your own in assets/NAME/, and needs no entry.

news:
  ontology: news

# Sun et al., EMNLP 2022. MIT licence.
phee:
  ontology: phee
  attributes_from: nested
  downloads:
    train.json:
      url: https://raw.githubusercontent.com/ZhaoyueSun/PHEE/41489b08675d0b63a1eb7cd4f2d1946952833eb1/data/eeqa/train.json
      sha256: 2e9b3bbaea897afe45581237a161f150642ae334701cde9280d1044097ed3fb3
    dev.json:
      url: https://raw.githubusercontent.com/ZhaoyueSun/PHEE/41489b08675d0b63a1eb7cd4f2d1946952833eb1/data/eeqa/dev.json
      sha256: d8966c107bf30c517dec46b5d53638c965f41a1f3a425457ab72d872d0828171
    test.json:
      url: https://raw.githubusercontent.com/ZhaoyueSun/PHEE/41489b08675d0b63a1eb7cd4f2d1946952833eb1/data/eeqa/test.json
      sha256: ed56fe8cd65333f9879eedc606b90709bd4b3cd2c0adfeb5e8a1aafb14cc00a0
    nested/train.json:
      url: https://raw.githubusercontent.com/ZhaoyueSun/PHEE/41489b08675d0b63a1eb7cd4f2d1946952833eb1/data/json/train.json
      sha256: a2d6cbdae3d95cb3a7e13439164c002041061f6f9823608af483c82d17a31f2b
    nested/dev.json:
      url: https://raw.githubusercontent.com/ZhaoyueSun/PHEE/41489b08675d0b63a1eb7cd4f2d1946952833eb1/data/json/dev.json
      sha256: e1e24c0dfbe6f624e590a26d294f3082d0142ffc28b9da56761f1dd45e96aa53
    nested/test.json:
      url: https://raw.githubusercontent.com/ZhaoyueSun/PHEE/41489b08675d0b63a1eb7cd4f2d1946952833eb1/data/json/test.json
      sha256: ca7e24a88f62e8201583e14f206cd4df5c543acc627abd195bea4df8acd9afdf

# Satyapanich, Ferraro and Finin, AAAI 2020, with the first split of TextEE (Huang et al., 2024).
casie:
  split_lists: split1
  attribute_typos: {General: Generic}
  downloads:
    annotation.tar.gz:
      url: https://github.com/Ebiquity/CASIE/archive/2c8beef56d48e8de6599891c6a5e0e5f0d82e20c.tar.gz
      members: "**/data/annotation"
    split1/train.txt:
      url: https://raw.githubusercontent.com/ej0cl6/TextEE/25d5dcacdd748ed7bdbbdffbde0f628adc6704ba/data/preprocessing/casie/split1/train.txt
      sha256: 29635a67a73d861b033805f143ac47f318540b174d4a5b2c770a785d7935244c
    split1/dev.txt:
      url: https://raw.githubusercontent.com/ej0cl6/TextEE/25d5dcacdd748ed7bdbbdffbde0f628adc6704ba/data/preprocessing/casie/split1/dev.txt
      sha256: b4cc4945cf7c0f9eabff94c1a4aed768f0b4ece0f6270d5640f14b7a45542e71
    split1/test.txt:
      url: https://raw.githubusercontent.com/ej0cl6/TextEE/25d5dcacdd748ed7bdbbdffbde0f628adc6704ba/data/preprocessing/casie/split1/test.txt
      sha256: 50afd24e7f7bd0d13b8b0f8d088970047d7db7f651a7eb73b5433fc85840c7ee

# Li, Ji and Han, NAACL 2021.
wikievents:
  downloads:
    train.jsonl:
      url: https://gen-arg-data.s3.us-east-2.amazonaws.com/wikievents/data/train.jsonl
    dev.jsonl:
      url: https://gen-arg-data.s3.us-east-2.amazonaws.com/wikievents/data/dev.jsonl
      sha256: 74a6cbef44c44f1add6882e54f0a966f0f1a35cc260f3079de1fe4312eabe285
    test.jsonl:
      url: https://gen-arg-data.s3.us-east-2.amazonaws.com/wikievents/data/test.jsonl

# Ebner et al., ACL 2020. One trigger is labelled in each passage: for argument models only.
rams:
  downloads:
    RAMS_1.0c.tar.gz:
      url: https://nlp.jhu.edu/rams/RAMS_1.0c.tar.gz
      members: "*/data/*.jsonlines"

ace05:
  ontology: ace
  how_to_get: &licensed >-
    this corpus needs an LDC licence: preprocess your copy with the scripts of OneIE, DyGIE++ or TextEE,
    and put the train, dev and test files there

ere:
  ontology: ere
  how_to_get: *licensed
