"""The engine's own cost: a sweep of tiny tasks, computed and then found in the cache.

With `--peers BIN`, a folder with `dvc` and `snakemake`, they get a sweep of the same shape: one
task, and 999 that read it.
"""

import argparse
import os
import statistics
from collections.abc import Callable
from pathlib import Path

from common import Finished, Store, header, row, run

PIPELINE = """
params:
  seed: {seeds}
stages:
  generate: {{nodes: 40, degree: 4, features: 20}}
  split: {{labels: generate, seed: $seed}}
"""
SNAKEFILE = """
rule all:
    input: expand("out/{seed}", seed=range(999))
rule root:
    output: "root"
    shell: "echo root > {output}"
rule leaf:
    input: "root"
    output: "out/{seed}"
    shell: "echo {wildcards.seed} > {output}"
"""
DVC = """
stages:
  root: {cmd: echo root > root, outs: [root]}
  leaf:
    foreach: %s
    do:
      cmd: echo ${item} > out${item}
      deps: [root]
      outs: ["out${item}"]
"""


def measure(
    name: str, tasks: int, sweep: Callable[[], Finished], status: Callable[[], Finished]
) -> None:
    first, again = sweep(), [sweep() for _ in range(5)]
    times = [
        first.seconds,
        statistics.median(done.seconds for done in again),
        statistics.median(status().seconds for _ in range(5)),
    ]
    row(name, tasks, *(f"{seconds:.3g}" for seconds in times), round(again[0].megabytes))


def ours(tasks: int) -> None:
    store = Store()
    file = store.path / "pipeline.yaml"
    file.write_text(PIPELINE.format(seeds=list(range(tasks - 1))))
    measure("renorm", tasks, lambda: store.pipeline(file, {}), lambda: store.renorm("status", file))
    assert store.pipeline(file, {}).json()["cached"] == tasks


def peers(folder: Path) -> None:
    scratch = Store()
    os.chdir(scratch.path)
    Path("Snakefile").write_text(SNAKEFILE)
    snakemake = [
        folder / "snakemake",
        "--cores",
        os.cpu_count(),
        "--scheduler",
        "greedy",
        "--quiet",
        "all",
    ]
    measure("Snakemake", 1000, lambda: run(*snakemake), lambda: run(*snakemake, "--dry-run"))

    scratch = Store()
    os.chdir(scratch.path)
    os.environ["DVC_NO_ANALYTICS"] = "1"
    dvc = folder / "dvc"
    run(dvc, "init", "--no-scm")
    run(dvc, "config", "core.check_update", "false")
    Path("dvc.yaml").write_text(DVC % list(range(999)))
    measure("DVC", 1000, lambda: run(dvc, "repro", "--quiet"), lambda: run(dvc, "status"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=Path, metavar="BIN")
    arguments = parser.parse_args()
    header("Tool", "Tasks", "First run, s", "Cached run, s", "Status, s", "Cached run, MB")
    for tasks in [1000, 10_000, 100_000]:
        ours(tasks)
    if arguments.peers:
        peers(arguments.peers.resolve())


if __name__ == "__main__":
    main()
