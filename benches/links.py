"""The time of `renorm links`, and how much of the exact top 10 it finds on a sample of nodes."""

import argparse

import polars
from common import Store, header, row

SAMPLE = 200


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", nargs="+", help="names, or numbers of nodes")
    header("Graph", "Nodes", "Seconds", "Peak MB", "Share of the exact top 10")
    for name in parser.parse_args().graphs:
        store = Store()
        folder = store.dataset(name, *(["--seed", 7] if name.isdigit() else []))
        quick, exact, sample = (store.path / file for file in ["quick.csv", "exact.csv", "sample"])
        done = store.renorm("links", folder, "-o", quick)
        nodes = polars.read_parquet(folder / "nodes.parquet").select("id")
        nodes.sample(SAMPLE, seed=0).write_csv(sample)
        store.renorm("links", folder, "--nodes", sample, "--exact", "-o", exact)
        best = polars.read_csv(exact)
        found = len(best.join(polars.read_csv(quick), on=["source", "target"])) / len(best)
        row(name, len(nodes), f"{done.seconds:.1f}", round(done.megabytes), f"{found:.3f}")


if __name__ == "__main__":
    main()
