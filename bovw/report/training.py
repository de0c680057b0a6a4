"""The PDF report on a training: the cross-validation, and the labels that it doubts."""

from pathlib import Path

from bovw.classification.training_outcome import TrainingOutcome
from bovw.data.pictures import colour_image
from bovw.report.analysis import about_confusion
from bovw.report.charts import confusion_chart
from bovw.report.document import Report, chart_assets, class_rows, reproduce, setting_rows
from bovw.report.method import pipeline
from bovw.report.mistakes import margin_text
from bovw.report.pages import Assets, add_image, typeset

#: The longer side of a picture with a doubtful label, in pixels.
_SIDE = 360


def make_training_report(
    title: str, training: TrainingOutcome, notes: dict[str, list[str]], command: str
) -> Report:
    """The report on the data set `title`, in which each picture was predicted while held out.

    A suspect is a picture whose held-out scores contradict its label, which may thus be wrong.
    """
    result = training.as_result(title)
    facts = training.summary()
    sources = {picture.name: picture.source for picture in result.test}
    assets: Assets = {}
    suspects = []
    for suspect in training.doubtful_labels():
        image = colour_image(sources[suspect["path"]], _SIDE)
        shown = {
            "image": add_image(assets, image),
            "file": Path(suspect["path"]).name,
            "margin": margin_text(suspect["margin"]),
        }
        suspects.append(suspect | shown)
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
    pdf = typeset("training.typ", content, assets | chart_assets(charts))
    return Report(pdf, charts, result, {"data": title, **facts})
