"""PyTorch Geometric's time for one epoch of renorm's default network, in each input layout.

Prints one JSON object: `layouts` has the milliseconds of each, and `best_ms` the least.
"""

import argparse
import itertools
import json
import statistics
import time
import warnings
from pathlib import Path

import pandas
import scipy.sparse
import torch
from torch_geometric import nn, utils


def epoch_ms(folder: Path, model: str, layout: str, device: str) -> float:
    features, links, *compiled = layout.split(",")
    labels = (
        torch.tensor(pandas.read_parquet(folder / "nodes.parquet").label.values).long().clamp(0)
    )
    matrix = scipy.sparse.load_npz(folder / "features.npz")
    if features == "dense":
        x = torch.from_numpy(matrix.toarray())
    else:
        x = torch.sparse_csr_tensor(matrix.indptr, matrix.indices, matrix.data, matrix.shape)
    pairs = torch.tensor(pandas.read_parquet(folder / "edges.parquet").values).long().T
    graph = utils.to_undirected(pairs)
    if links == "csr":
        graph = utils.to_torch_csr_tensor(graph, size=len(labels))
    x, graph, labels = x.to(device), graph.to(device), labels.to(device)
    trained = torch.randperm(len(labels), device=device)[: len(labels) * 3 // 5]

    kind = {"gcn": nn.GCN, "sage": nn.GraphSAGE, "gat": nn.GAT}[model]
    options = {"cached": True} if model == "gcn" else {}
    network = kind(x.shape[1], 32, 2, int(labels.max()) + 1, **options).to(device)
    # Between the layers only; the constructor's would also drop GAT's attention weights.
    network.dropout.p = 0.5
    forward = torch.compile(network) if compiled else network
    optimizer = torch.optim.Adam(network.parameters(), 0.01, fused=True)

    # A GPU is timed over several epochs, so that the host can run ahead of it.
    times: list[float] = []
    repeats = 1 if device == "cpu" else 20
    while len(times) < 4 or sum(times[1:]) < 1:
        start = time.perf_counter()
        for _ in range(repeats):
            optimizer.zero_grad()
            loss = torch.nn.functional.cross_entropy(forward(x, graph)[trained], labels[trained])
            loss.backward()
            optimizer.step()
        loss.item()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times[1:]) / repeats


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", required=True)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--compile", action="store_true")
    parser.add_argument("--layout", help="only this one, such as sparse,csr")
    given = parser.parse_args()
    warnings.simplefilter("ignore")

    # GraphSAGE aggregates before it multiplies, which it cannot do with sparse features.
    features = ["dense"] if given.model == "sage" else ["dense", "sparse"]
    layouts = [",".join(pair) for pair in itertools.product(features, ["edges", "csr"])]
    layouts += ["dense,edges,compiled"] if given.compile else []
    times = {
        layout: epoch_ms(given.folder, given.model, layout, given.device)
        for layout in ([given.layout] if given.layout else layouts)
    }
    print(json.dumps({"best_ms": min(times.values()), "layouts": times}))


if __name__ == "__main__":
    main()
