"""A million nodes from an empty store: training small, directly, and directly but briefly."""

from typing import Any

from common import Store, header, row

# A quarter of the training share is held out, to choose the brief training by.
PIPELINE = """
params: {dataset: data, level: 0, epochs: 200, rate: 0.01}
stages:
  download: {dataset: $dataset}
  split: {labels: download}
  held: {uses: split, labels: split.train, train: 0.75}
  embed: {graph: download, effort: draft}
  renormalize: {graph: download, coordinates: embed, method: arcs, level: $level}
  train:
    {graph: renormalize, blocks: renormalize, features: download, labels: held.train,
     epochs: $epochs, learning_rate: $rate}
  transfer: {weights: train, graph: download, features: download}
  validation: {uses: score, predictions: transfer, labels: held.test}
  test: {uses: score, predictions: transfer, labels: split.test}
"""


def main() -> None:
    data = Store()
    folder, file = data.dataset("1310720", "--seed", 7), data.path / "pipeline.yaml"
    file.write_text(PIPELINE)

    def measure(name: str, **settings: Any) -> None:
        store = Store()
        done = store.pipeline(file, {"dataset": folder, **settings}, "--jobs", 1)
        (found,) = store.results()
        parts = [
            found.get("embed_seconds", 0),
            found["prepare_seconds"] + found["train_seconds"],
            found["transfer_seconds"],
        ]
        accuracies = (f"{found[f'{part}.accuracy']:.4f}" for part in ["validation", "test"])
        row(
            name,
            *(f"{seconds:.1f}" for seconds in [*parts, done.seconds]),
            round(done.megabytes),
            *accuracies,
        )

    header(
        "Training",
        "Embed, s",
        "Train, s",
        "Transfer, s",
        "Whole command, s",
        "MB",
        "Validation",
        "Test",
    )
    measure("arcs, level 7", level=7)
    measure("direct, 200 epochs")
    for epochs in [4, 8, 16]:
        for rate in [0.03, 0.1]:
            measure(f"direct, {epochs} epochs at rate {rate}", epochs=epochs, rate=rate)


if __name__ == "__main__":
    main()
