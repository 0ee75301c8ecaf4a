"""The manual's examples run, and its links lead somewhere."""

import re
import runpy
import shlex
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from blocks_planner.cli.main import main
from blocks_planner.episode.wiring import load_wiring

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "benchmarks/README.md", *sorted(ROOT.glob("docs/*.md"))]
TUTORIAL = ROOT / "examples/tutorial"


def examples(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return list(map(textwrap.dedent, re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)))


@pytest.mark.parametrize("code", examples("python.md", "python"), ids=lambda code: code[20:50])
def test_python_examples(code):
    if "gymnasium" in code:
        pytest.importorskip("gymnasium")
    exec(code, {})


@pytest.mark.parametrize("script", examples("running.md", "sh"), ids=lambda script: script[:40])
def test_run_examples(script, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for line in script.splitlines():
        program, *words = shlex.split(line, comments=True)
        if program == "blocks-planner":
            assert main(words) == 0
        else:
            subprocess.run(line, shell=True, check=True)


@pytest.mark.parametrize("file", sorted(ROOT.glob("examples/python/*.py")), ids=lambda f: f.name)
def test_example_files(file, monkeypatch):
    monkeypatch.chdir(ROOT)
    runpy.run_path(str(file), run_name="__main__")


@pytest.fixture
def clone(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=":")
    return tmp_path


def follow(tutorial):
    """What a tutorial's commands print. Those that need a robot are marked bash, not sh."""
    script = f"""
        python() {{ {shlex.quote(sys.executable)} "$@"; }}
        blocks-planner() {{ python -m blocks_planner "$@"; }}
        {examples("tutorials.md", "sh")[tutorial]}"""
    done = subprocess.run(["bash", "-ec", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def squeezed(text):
    return " ".join(text.split())


def test_the_domain_tutorial(clone, capsys):
    domain, problem = TUTORIAL / "domain.pddl", TUTORIAL / "problem.pddl"
    assert squeezed(*examples("tutorials.md", "lisp")) in squeezed(domain.read_text())
    printed, (shown,) = squeezed(follow(0)), examples("tutorials.md", "text")
    for line in shown.replace("...", "").splitlines():
        assert squeezed(line) in printed
    (clone / "p.pddl").write_text(problem.read_text().replace("(fragile glass)", "(fragile box)"))
    assert main(["plan", str(domain), "p.pddl"]) == 0
    assert "(stack cup glass)" in capsys.readouterr().out


def test_the_structure_tutorial(clone, capsys):
    arch = (TUTORIAL / "arch.yaml").read_text()
    assert arch in examples("tutorials.md", "yaml")
    assert "goal reached" in follow(1) and (clone / "arch.mcap").exists()
    (clone / "uneven.yaml").write_text(arch.replace("sizes: {", "sizes: {B: 0.03, "))
    assert main(["run", "uneven.yaml"]) == 1
    assert "those tops are" in squeezed(capsys.readouterr().out)


def test_the_arm_tutorial(clone):
    assert "goal reached" in follow(2)
    (clone / "rehearsal.yaml").write_text(examples("real-arms.md", "yaml")[-1])
    assert list(load_wiring("rehearsal.yaml").cameras) == ["lens"]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-") for text in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links(page):
    text = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
