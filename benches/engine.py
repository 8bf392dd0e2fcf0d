"""The engine's own cost: a sweep of tiny tasks, computed and then found in the cache."""

import statistics

from common import Store, header, row

PIPELINE = """
params:
  seed: {seeds}
stages:
  generate: {{nodes: 40, degree: 4, features: 20}}
  split: {{labels: generate, seed: $seed}}
"""


def main() -> None:
    header("Tasks", "First run, s", "Cached run, s", "Cached run, MB", "Status, s")
    for tasks in [1000, 10_000]:
        store = Store()
        file = store.path / "pipeline.yaml"
        file.write_text(PIPELINE.format(seeds=list(range(tasks - 1))))
        first = store.pipeline(file, {})
        again = [store.pipeline(file, {}) for _ in range(9)]
        assert first.json()["ran"] == again[0].json()["cached"] == tasks
        status = statistics.median(store.renorm("status", file).seconds for _ in range(9))
        cached = statistics.median(done.seconds for done in again)
        row(
            tasks,
            f"{first.seconds:.2f}",
            f"{cached:.3f}",
            round(again[0].megabytes),
            f"{status:.3f}",
        )


if __name__ == "__main__":
    main()
