"""APPNP (Gasteiger et al., 2019) in PyTorch Geometric: trained on a replica, run on the graph."""

import json
import os
from pathlib import Path

import pyarrow
import pyarrow.parquet
import torch
from torch_geometric import nn
from torch_geometric.utils import scatter, to_undirected

task = json.loads(Path(os.environ["RENORM_TASK"]).read_text())
params = task["params"]
tables = {name: pyarrow.parquet.read_table(path) for name, path in task["inputs"].items()}


def integers(table: str, column: str) -> torch.Tensor:
    return torch.tensor(tables[table][column].to_numpy().astype("int64"))


def edges(table: str) -> torch.Tensor:
    return to_undirected(torch.stack([integers(table, "src"), integers(table, "dst")]))


def features() -> torch.Tensor:
    columns, values = (tables["features"][name].combine_chunks() for name in ["columns", "values"])
    parts = [columns.offsets, columns.values.cast("int64"), values.values]
    offsets, indices, entries = (torch.tensor(part.to_numpy()) for part in parts)
    dense = torch.sparse_csr_tensor(offsets, indices, entries).to_dense()
    return 4 * torch.nn.functional.normalize(dense)


torch.manual_seed(params["seed"])
x, block_of = features(), integers("blocks", "block")
nodes, labels = integers("labels", "node"), integers("labels", "label")
mlp = nn.MLP([x.shape[1], 32, int(labels.max()) + 1], dropout=0.2, norm=None)
propagate = nn.APPNP(K=10, alpha=params["teleport"])

# A block has its members' mean features, and answers for each of their labels.
pooled, replica = scatter(x, block_of, reduce="mean"), edges("replica")
optimizer = torch.optim.Adam(mlp.parameters(), lr=0.01, weight_decay=5e-4)
for _ in range(params["epochs"]):
    optimizer.zero_grad()
    logits = propagate(mlp(pooled), replica)
    torch.nn.functional.cross_entropy(logits[block_of[nodes]], labels).backward()
    optimizer.step()

with torch.no_grad():
    probability, label = propagate(mlp.eval()(x), edges("graph")).softmax(dim=1).max(dim=1)
predictions = pyarrow.table({"label": label.numpy(), "probability": probability.numpy()})
pyarrow.parquet.write_table(predictions, task["outputs"]["predictions"])
