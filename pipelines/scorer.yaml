# The weights that `renorm links` ships with. No stage here reads a file or a real graph.
#   renorm run pipelines/scorer.yaml
#   cp "$(renorm show --path)" stages/suggest/data/scorer.parquet

stages:
  pretrain: {model: ihu-gat}
  combine: {encoder: pretrain}
