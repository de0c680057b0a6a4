import re
import runpy
from pathlib import Path

import pytest

from bovw.classification.settings import PARAMETERS
from bovw.report.notes import read_notes
from bovw.support.parameters import show
from bovw.tuning.sweep import read_sweep
from tests.helpers import ROOT, write_classes

PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_examples_run(page, bovw):
    if page.name == "detection.md":
        bovw("detect", "demo")
    if page.name in ("python.md", "README.md"):
        write_classes(Path("photos"), count=5)
        for name in ("test_photos", "new_photos"):
            write_classes(Path(name), count=1, first=100)
    exec("\n".join(blocks(page, "python")), {})


@pytest.mark.parametrize(("page", "read"), [("tuning", read_sweep), ("report", read_notes)])
def test_toml_examples_read(tmp_path, page, read):
    (example,) = blocks(ROOT / "docs" / f"{page}.md", "toml")
    (tmp_path / "example.toml").write_text(example)
    assert read(tmp_path / "example.toml")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_install_line_prefers_wheels():
    pages = [page for page in PAGES if page.name != "CHANGELOG.md"]
    files = [*pages, ROOT / ".ci/run", *ROOT.glob("bovw/**/*.py")]
    plain = re.compile("pip install (?!--prefer-binary)")
    assert [file.name for file in files if plain.search(file.read_text("utf-8"))] == []


def test_the_settings_page_has_every_default():
    text = (ROOT / "docs" / "settings.md").read_text("utf-8")
    rows = [rf"\| `{name}`[^|]*\| {show(rule.default)} \|" for name, rule in PARAMETERS.items()]
    assert [row for row in rows if not re.search(row, text)] == []


def test_the_example_runs():
    found = runpy.run_path(ROOT / "examples" / "from_pictures_to_margins.py")
    assert (found["margin"] > 0).mean() > 0.9
