import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from PIL import Image

from blocks_planner.cli.main import main
from blocks_planner.episode.scenario_file import scenario_text
from blocks_planner.episode.tasks import random_scenario

EXAMPLES = Path(__file__).parents[2] / "examples/methods"
COURIER = [EXAMPLES / "courier.pddl", EXAMPLES / "courier-2.pddl"]
LAMP = """(define (domain lamp) (:predicates (lit) (dark) (broken) (fixed))
  (:action press :parameters () :precondition (dark) :effect (and (lit) (not (dark)))))"""


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def command(*words):
        status = main(list(map(str, words)))
        output, error = capsys.readouterr()
        return status, json.loads(output) if "--json" in words else output + error

    return command


def lamp(goal):
    Path("d.pddl").write_text(LAMP)
    Path("p.pddl").write_text(f"(define (problem p) (:domain lamp) (:init (dark)) (:goal {goal}))")
    return "d.pddl", "p.pddl"


def test_the_sussman_anomaly_has_its_textbook_figures(run):
    status, found = run("explain", "sussman", "--ties", "fifo", "--json")
    assert status == 0 and found["initial_h"] == {"hmax": 2, "hadd": 3}
    rows = [(row["g"], row["h"], row["f"]) for row in found["search"]["expansions"]]
    assert rows == [(0, 2, 2), (1, 1, 2), (1, 2, 3), (2, 1, 3), (3, 0, 3)]
    assert found["atom_costs"]["hmax"]["on(A, B)"] == 2
    assert found["kernels"][2] == ["clear(A)", "clear(B)", "on(B, C)", "ontable(A)"]
    text = run("explain", "sussman")[1]
    assert "hmax = max(2, 1) = 2" in text and "hadd = 2 + 1 = 3" in text


@pytest.mark.parametrize("task", [["two_towers"], COURIER])
@pytest.mark.parametrize("heuristic", ["hmax", "hadd", "lmcut"])
def test_the_numbers_are_those_of_plan(run, task, heuristic):
    options = [*task, "--heuristic", heuristic, "--json"]
    explained, planned = run("explain", *options)[1], run("plan", *options)[1]
    assert explained["search"]["expanded"] == planned["expanded"]
    assert explained["search"]["expansions"][0]["h"] == planned["initial_h"]
    assert (explained["plan"], explained["optimal"]) == (planned["plan"], planned["optimal"])


def test_names_stay_text(run):
    Path("odd.yaml").write_text(
        'start: [["<b>x</b>", "$x$"], ["[red]:cat:"]]\ngoal: [["$x$", "<b>x</b>"]]'
    )
    text = run("explain", "odd.yaml", "--figures", "out", "--format", "svg")[1]
    assert "on($x$, <b>x</b>)" in text and "clear([red]:cat:)" in text
    pictures = list(Path("out").iterdir())
    assert len(pictures) == 4
    for path in pictures:
        written = "".join(ElementTree.parse(path).getroot().itertext())
        assert "<b>x</b>" in written and "$x$" in written


@pytest.mark.parametrize(("blocks", "pictures"), [(13, 4), (80, 2)])
def test_a_large_task_is_summarised(run, blocks, pictures, monkeypatch):
    monkeypatch.setattr("blocks_planner.teaching.explanation.MOST_EXPANSIONS", 300)
    Path("big.yaml").write_text(scenario_text(random_scenario(3, blocks)))
    status, text = run("explain", "big.yaml", "--figures", "out")
    assert status == 0 and "optimal, from the planner 'exact'" in text
    assert len(text.splitlines()) < 300 and text.count("wrote") == pictures
    assert all(max(Image.open(path).size) < 2500 for path in Path("out").iterdir())


def test_pddl_is_drawn_with_its_timing(run):
    timing = ["--timing", EXAMPLES / "courier-timing.yaml"]
    run("explain", *COURIER, *timing, "--figures", ".", "--format", "svg")
    assert "6 steps end at time 45" in Path("schedule.svg").read_text()
    assert "aboard(books, red) ← 1" in Path("partial_order.svg").read_text()


@pytest.mark.parametrize(
    ("goal", "status", "words"),
    [
        ("(dark)", 0, "the plan is empty"),
        ("(and)", 0, "the plan is empty"),
        ("(fixed)", 1, "There is no plan"),
        ("(and (lit) (dark))", 1, "There is no plan"),
        ("(or (lit) (and (dark) (lit)))", 0, "1. (press)"),
    ],
)
def test_trivial_impossible_and_alternative_goals(run, goal, status, words):
    found = run("explain", *lamp(goal), "--figures", "out", "--format", "svg")
    assert found[0] == status and words in found[1]
    assert run("explain", *lamp(goal), "--json")[0] == status


def test_a_large_cost_keeps_its_digits(run):
    domain, problem = lamp("(lit)) (:metric minimize (total-cost)")
    Path(domain).write_text(LAMP.replace("(not (dark))", "(increase (total-cost) 12345678)"))
    assert "= 12345678. It never" in run("explain", domain, problem)[1]


def test_a_time_limit_is_no_proof(run):
    status, text = run("explain", *COURIER, "--time-limit", "1e-9", "--figures", "out")
    assert status == 3 and "No plan was found" in text


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--heuristic", "hmx"], "did you mean 'hmax'"),
        (["--rows", "0"], "--rows must be"),
        (["--arms", "2"], "go with --figures"),
        (["--figures", "."], "--force"),
    ],
)
def test_bad_input_changes_nothing(run, words, cause):
    Path("schedule.png").write_text("mine")
    status, text = run("explain", "sussman", *words)
    assert status == 2 and cause in text
    assert [path.read_text() for path in Path().iterdir()] == ["mine"]
