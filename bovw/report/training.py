"""The PDF report on a training: the cross-validation, and the labels that it doubts."""

from pathlib import Path

from bovw.classification.validation import Training
from bovw.data.pictures import colour_image
from bovw.report.analysis import about_confusion
from bovw.report.charts import confusion_chart
from bovw.report.document import class_rows, publish, reproduce, setting_rows
from bovw.report.method import pipeline
from bovw.report.mistakes import minus
from bovw.report.pages import Assets, add_image


def write_training_report(
    folder: Path, title: str, training: Training, notes: dict[str, list[str]], command: str
) -> Path:
    """Write what `document.write_report` does, for the held-out pictures."""
    result, facts = training.held_out(title), training.summary()
    sources = {picture.name: picture.source for picture in result.test}
    assets: Assets = {}
    suspects = [
        suspect
        | {
            "image": add_image(assets, colour_image(sources[suspect["path"]], 360)),
            "file": Path(suspect["path"]).name,
            "margin": minus(suspect["margin"]),
        }
        for suspect in training.suspects()
    ]
    content = {
        "notes": notes,
        "data": title,
        "headlines": [
            [f"{facts['accuracy']:.1%}", "cross-validated accuracy"],
            [f"{facts['mean_class_accuracy']:.1%}", "mean per-class accuracy"],
            [str(facts["n_train"]), "training pictures"],
        ],
        "summary": training.in_words(),
        "method": pipeline(result.settings),
        "settings": setting_rows(result.settings),
        "confusion": about_confusion(result.confusion, result.classes),
        "by_class": class_rows(facts["by_class"]),
        "suspects": suspects,
        "reproduce": reproduce(result, command, was_split=False),
    }
    charts = {"confusion_matrix": confusion_chart(result.confusion, result.classes)}
    data = {"data": title, **facts}
    return publish(folder, "training.typ", content, assets, charts, result, data)
