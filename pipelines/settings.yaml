# How the trainer's defaults were chosen: on validation nodes, one set for all datasets.
# A quarter of the training share is held out, and no stage reads the test labels.
#   renorm run pipelines/settings.yaml
#   renorm results pipelines/settings.yaml --over dataset,level,seed --measures accuracy

params:
  scaling: [raw, unit, centred]
  weight_decay: [0, 0.0005, 0.002]
  dataset: [computers, cora, cs, photo, physics, pubmed]
  level: [0, 3, 5]
  seed: [0, 1]

stages:
  download: {dataset: $dataset, largest_component: true}
  split: {labels: download, train: 0.6, seed: $seed}
  validation: {uses: split, labels: split.train, train: 0.75, seed: $seed}
  embed: {graph: download}
  renormalize: {graph: download, coordinates: embed, level: $level, seed: $seed}
  train:
    graph: renormalize
    blocks: renormalize
    features: download
    labels: validation.train
    scaling: $scaling
    weight_decay: $weight_decay
    seed: $seed
  transfer: {weights: train, graph: download, features: download}
  score: {predictions: transfer, labels: validation.test}
