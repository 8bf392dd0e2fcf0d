# Synthetic graphs that no training sees, to choose the settings of link predictors on. For example:
#   renorm run pipelines/ihu-settings.yaml --set model=ihu-gat --set pretrain.max_radius=1,2,3,5
#   renorm results --over family,seed

params:
  family: [hierarchical, clustered, flat, noisy, layered, teams, copying, blocks]
  model: [ihu-gat, untrained, diffusion, ppr, resource-allocation, best]
  seed: [0]

stages:
  pretrain: {model: $model}
  anchored: {uses: pretrain, model: ihu-gat}
  combine: {encoder: anchored}

  synthesize: {family: $family, nodes: 8000, seed: $seed}
  hide: {graph: synthesize, edges: 1000, seed: $seed}
  rank: {graph: hide, queries: hide, encoder: pretrain, scorer: combine, model: $model, seed: $seed}
