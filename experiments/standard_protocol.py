"""All 101 classes, 30 random training and at most 50 test images each: a table and a chart."""

import json

import pandas as pd
from matplotlib.figure import Figure

from bovw.report.drawing import ACCENT, INK, house_style
from experiments.measure import PUBLISHED, command_line, method, publish, warm_up

SPLITS = {"accurate": 5, "default": 5, "fast": 5, "pretrained": 1, "peer:vlfeat": 1}
LITERATURE = {
    "Spatial pyramid (Lazebnik et al. 2006)": 64.6,
    "LLC (Chatfield et al. 2011)": 77.0,
    "Fisher vectors (Chatfield et al. 2011)": 77.8,
    "VLAD (VLFeat)": 78.7,
    "M-HMP (Bo et al. 2013)": 81.4,
}


def measure(name, data_path):
    protocol = ["--classes", "all", "--train", 30, "--test", 50]
    runs = [method(name, data_path, *protocol, "--seed", seed) for seed in range(SPLITS[name])]
    accuracy = pd.Series([100 * json.loads(run.output)["mean_class_accuracy"] for run in runs])
    costs = pd.DataFrame([run.costs() for run in runs])
    return {
        "method": name,
        "accuracy": accuracy.mean(),
        "std": accuracy.std(),
        "splits": len(runs),
        "seconds": costs.seconds.mean(),
        "megabytes": costs.megabytes.max(),
    }


@house_style()
def draw(table):
    figure = Figure((6.4, 3.4))
    axes = figure.subplots()
    for row in table.itertuples():
        if pd.isna(row.seconds):
            if row.accuracy > 78:
                axes.axhline(row.accuracy, color="0.6", lw=0.7, ls="--")
                axes.text(4.3, row.accuracy + 0.2, f"published: {row.method}", color="0.35")
            continue
        is_peer = row.method.startswith("peer:")
        axes.plot(
            row.seconds, row.accuracy, "s" if is_peer else "o", color=ACCENT if is_peer else INK
        )
        name = "VLFeat + Faiss" if is_peer else f"bovw {row.method}"
        place = {"xytext": (7, -3), "textcoords": "offset points"}
        axes.annotate(f"{name}, {row.accuracy:.1f}%", (row.seconds, row.accuracy), **place)
    axes.set(xscale="log", xlim=(4, 2000), title="Caltech101, 30 training images a class")
    axes.set(xlabel="seconds for one split on two cores", ylabel="mean per-class accuracy (%)")
    axes.set_xticks([10, 30, 100, 300, 1000], ["10", "30", "100", "300", "1000"])
    figure.savefig(PUBLISHED / "accuracy_against_time.png", dpi=150)


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--methods", nargs="*", default=list(SPLITS))
    options = parser.parse_args()
    warm_up(options.data_path)
    rows = [measure(name, options.data_path) for name in options.methods]
    rows += [{"method": name, "accuracy": value} for name, value in LITERATURE.items()]
    draw(publish("standard_protocol", rows, ["method"]))


if __name__ == "__main__":
    main()
