import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from scenes import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
QUICK = [
    pytest.param(language, text, id=f"{page.name} {language}")
    for page in PAGES
    for language, text in re.findall(r"```(\w+) quick\n(.*?)```", page.read_text(), re.DOTALL)
]


@pytest.mark.parametrize(("language", "text"), QUICK)
def test_the_quick_examples_run(language, text, tmp_path):
    command = ["bash", "-e", "-c", text] if language == "sh" else [sys.executable, "-c", text]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    run = subprocess.run(command, cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")
    assert run.stdout


def test_the_tables_of_settings_are_current():
    assert subprocess.run([sys.executable, ROOT / "scripts" / "update-docs", "--check"]).returncode == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#:]+)#?([^)]*)\)", page.read_text()):
        assert (page.parent / target).exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", (page.parent / target).read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-")) for heading in headings]
