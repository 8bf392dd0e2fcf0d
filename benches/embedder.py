"""Whole commands from an empty store: embedding, generating and renormalizing."""

from pathlib import Path

import pandas
from common import Store, header, row

ARC = 2048


def kept_in_arcs(folder: Path, coordinates: Path) -> int:
    """The edges whose ends lie in the same run of 2,048 nodes."""
    points = pandas.read_csv(coordinates, sep=r"\s+", comment="#", header=None, index_col=0)
    arc = (points[2].rank(method="first") - 1) // ARC
    edges = pandas.read_parquet(folder / "edges.parquet")
    return int((arc[edges.src].values == arc[edges.dst].values).sum())


def main() -> None:
    data = Store()
    header("Graph", "Seconds", "Beta", "Log-likelihood", "Greedy routing")
    for name in ["cora", "pubmed", "computers", "physics"]:
        folder, store = data.dataset(name), Store()
        done = store.renorm(
            "embed", folder, "--largest-component", "--json", "-o", store.path / "x"
        )
        found = done.json()
        figures = (
            f"{found['beta']:.3f}",
            f"{found['log_likelihood']:,.0f}",
            f"{found['greedy_success']:.3f}",
        )
        row(name, f"{done.seconds:.2f}", *figures)

    header(
        "Nodes",
        "Gamma",
        "Effort",
        "Seconds",
        "MB",
        "Beta",
        "C-score",
        "Likelihood over the truth's",
        "Edges in arcs over the truth's",
    )
    large = [("1310720", 2.5, ["full", "draft"])]
    for nodes, gamma, efforts in [
        ("8000", 2.5, ["full"]),
        ("131072", 2.5, ["full"]),
        ("131072", 3.5, ["full"]),
        *large,
    ]:
        folder = data.dataset(nodes, "--gamma", gamma, "--seed", 7)
        truth = folder / "truth.inf_coord"
        for effort in efforts:
            store = Store()
            options = ["--effort", effort, "--truth", truth, "--json", "-o", store.path / "x"]
            done = store.renorm("embed", folder / "edges.parquet", *options)
            found = done.json()
            likelihood = found["log_likelihood"] / found["true_log_likelihood"]
            kept = kept_in_arcs(folder, store.path / "x.inf_coord") / kept_in_arcs(folder, truth)
            shares = (
                f"{value:.3f}" for value in [found["beta"], found["c_score"], likelihood, kept]
            )
            row(nodes, gamma, effort, f"{done.seconds:.2f}", round(done.megabytes), *shares)

    header("Nodes", "Generate, s", "Renormalize through five levels, s")
    for nodes in ["131072", "1310720"]:
        store = Store()
        folder = store.path / "graph"
        made = store.renorm("generate", "--nodes", nodes, "-o", folder)
        shrunk = store.renorm("renormalize", folder, "--coordinates", folder / "truth.inf_coord")
        row(nodes, f"{made.seconds:.2f}", f"{shrunk.seconds:.2f}")


if __name__ == "__main__":
    main()
