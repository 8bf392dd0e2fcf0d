# Your own model, on renorm's replicas:  renorm run examples/pyg_model/pipeline.yaml
# It needs a `python` on the PATH that has what requirements.txt lists.

params:
  dataset: [sample]
  level: [0, 3]
  seed: [0]

stages:
  download: {dataset: $dataset, largest_component: true}
  split: {labels: download, seed: $seed}
  embed: {graph: download}
  renormalize: {graph: download, coordinates: embed, method: gr, level: $level}
  appnp:
    uses: command
    run: [python, appnp.py]
    lock: requirements.txt
    inputs:
      replica: renormalize.graph
      blocks: renormalize.blocks
      graph: download.graph
      features: download.features
      labels: split.train
    params: {epochs: 100, teleport: 0.2, seed: $seed}
    outputs: {predictions: predictions}
  score: {predictions: appnp, labels: split.test}
