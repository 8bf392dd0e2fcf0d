"""An epoch on the whole graph, and peak memory, beside PyTorch Geometric at its best."""

import argparse
import statistics
import sys

from common import ROOT, Store, header, row, run

PYG = ROOT / "benches/pyg.py"
EPOCHS = 200


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "graphs", nargs="*", default=["cora", "photo", "pubmed", "physics", "4096", "131072"]
    )
    parser.add_argument("--device", default="cpu")
    parser.add_argument(
        "--baseline", default=PYG, help="another script that prints what pyg.py does"
    )
    given = parser.parse_args()

    header("Graph", "Model", "renorm, ms", "PyG, ms", "Ratio", "renorm, MB", "PyG, MB")
    data, ratios = Store(), []
    for graph in given.graphs:
        folder = data.dataset(graph)
        for model in ["gcn", "sage", "gat"]:
            store = Store()
            settings = {
                "dataset": folder,
                "model": model,
                "level": 0,
                "method": "gr",
                "epochs": EPOCHS,
            }
            settings |= {
                "device": given.device,
                "download.largest_component": "false",
                "train.dropout": 0.5,
            }
            ours = store.pipeline(ROOT / "pipeline.yaml", settings, "--jobs", 1)
            ms = 1e3 * store.results()[0]["train_seconds"] / EPOCHS

            arguments = [folder, "--model", model, "--device", given.device]
            arguments += ["--compile"] if given.device == "cuda" else []
            theirs = run(sys.executable, given.baseline, *arguments).json()
            fastest = min(theirs["layouts"], key=theirs["layouts"].get)
            alone = run(sys.executable, PYG, *arguments, "--layout", fastest)
            ratios.append(theirs["best_ms"] / ms)
            times = f"{ms:.2f}", f"{theirs['best_ms']:.1f}", f"{ratios[-1]:.1f}"
            row(graph, model, *times, round(ours.megabytes), round(alone.megabytes))
    print(f"\nGeometric mean {statistics.geometric_mean(ratios):.1f}, least {min(ratios):.1f}")


if __name__ == "__main__":
    main()
