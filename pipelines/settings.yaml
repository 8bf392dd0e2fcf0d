# How the trainer's defaults were chosen: on validation nodes, one set for all datasets.
# A quarter of the training share is held out, and no stage reads the test labels.
#   renorm run pipelines/settings.yaml
#   renorm results pipelines/settings.yaml --over dataset,method,level,seed --measures accuracy

params:
  scaling: [centred]         # or raw, unit
  dropout: [0.2, 0.5]
  weight_decay: [0, 0.0002, 0.0005]
  method: [gr, arcs]
  level: [0, 3, 5]
  dataset: [computers, cora, cs, photo, physics, pubmed]
  seed: [0, 1]

stages:
  download: {dataset: $dataset, largest_component: true}
  split: {labels: download, train: 0.6, seed: $seed}
  validation: {uses: split, labels: split.train, train: 0.75, seed: $seed}
  embed: {graph: download}
  renormalize: {graph: download, coordinates: embed, method: $method, level: $level, seed: $seed}
  train:
    graph: renormalize
    blocks: renormalize
    features: download
    labels: validation.train
    scaling: $scaling
    dropout: $dropout
    weight_decay: $weight_decay
    seed: $seed
  transfer: {weights: train, graph: download, features: download}
  score: {predictions: transfer, labels: validation.test}
