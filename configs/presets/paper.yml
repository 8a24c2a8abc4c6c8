# Table 2 of Liu et al. (2022), and PAIE on BART-large. It needs a GPU.
classifier: {encoder: google-bert/bert-large-uncased, lora_rank: 0}
extractor:
  backbone: facebook/bart-large
  context_encoder: google-bert/bert-large-uncased
  decoder_layers: null
  lora_rank: 0
  prefix_length: 80
  prefix_width: 512
  template_in_prompt: true
  free_generation: true
  join_with_and: true
  negative_share: 0.04
paie: {backbone: facebook/bart-large, decoder_layers: null, lora_rank: 0, prompt: manual, decode_window: true}
steps:
  classifier: {epochs: 12, batch_size: 128, accumulation: 8, rate: 2.0e-5, evaluations: 12}
  stage1: {epochs: 40, batch_size: 256, accumulation: 8, rate: 1.0e-5, evaluations: 40}
  stage2: {epochs: 30, batch_size: 256, accumulation: 8, rate: 5.0e-5, evaluations: 30}
  stage3: {epochs: 30, batch_size: 256, accumulation: 8, rate: 5.0e-5, evaluations: 30}
  paie: {epochs: 20, batch_size: 8, rate: 2.0e-5, evaluations: 20}
