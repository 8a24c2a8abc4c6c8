# Base-size models with LoRA, sized for a laptop. With no `paie` settings, that step trains
# the argument tagger.
dev_words: 5000
steps:
  classifier: {epochs: 2, batch_size: 32, rate: 1.0e-3, min_steps: 200, max_steps: 500}
  stage1: {epochs: 3, batch_size: 12, rate: 7.0e-4, min_steps: 400, max_steps: 3000, evaluations: 1}
  stage2: {epochs: 0.15, batch_size: 12, rate: 1.0e-3, max_steps: 100, evaluations: 1}
  stage3: {epochs: 0.15, batch_size: 12, rate: 1.0e-4, max_steps: 100, evaluations: 1}
  paie: {epochs: 3, batch_size: 8, rate: 7.0e-4, min_steps: 600, max_steps: 1600, evaluations: 1}
