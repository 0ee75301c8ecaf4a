import json
import math

import pytest
from episodes import Played

from blocks_planner.cli.main import main
from blocks_planner.control.messages import Command, Goal, Outcome, Request
from blocks_planner.episode.scenario_file import load_scenario
from blocks_planner.motion.hand_room import HandRoom
from blocks_planner.perception.cube import about_z
from blocks_planner.planning.strips import Atom
from blocks_planner.sim.faults import Event

PLANK = "sizes: {plank: [0.12, 0.04, 0.02]}\n"
ON_ITS_SIDE = "{position: [0.42, 0.1, %s], orientation: [0.7071, 0, 0, 0.7071]}"
SPOTS = (
    "places: {p: [0.45, 0], q: [0.45, 0.15], tray: {position: [0.3, 0.3], size: [0.12, 0.12]}}\n"
)


def truth(episode):
    return set(map(str, episode.simulator.judge.atoms()))


def clean(episode):
    report = episode.run()
    assert (report.status, report.incidents) == ("goal_reached", ())
    return report


@pytest.mark.parametrize(
    "name", ["pyramid", "bridge", "grid", "pack", "hanoi", "sort", "hemmed_in", "kitchen"]
)
def test_each_built_in_structure_is_built_with_no_strike(name):
    report = clean(Played(name))
    assert report.moves == {"hanoi": 15, "pack": 9, "kitchen": 8}.get(name, report.moves)


@pytest.mark.parametrize("name", ["pyramid", "hanoi", "kitchen"])
def test_and_after_a_drop(name):
    scenario = load_scenario(name)
    report = Played(scenario._replace(faults=scenario.faults._replace(drop=0.2)), seed=1).run()
    assert report.reached and report.faults["drop"]


@pytest.mark.parametrize("name", ["pyramid", "fence", "sort", "hemmed_in", "hanoi", "kitchen"])
def test_the_seed_lays_it_out(name):
    first, again, other = (Played(name, seed).simulator.world.poses() for seed in (1, 1, 2))
    assert first == again != other


def test_a_bridge_that_is_found_is_built_on_and_not_taken_down():
    start = "start: on(plank, A), on(plank, B), ontable(C)\n"
    assert clean(Played(f"{PLANK}{start}goal: on(C, plank)")).steps == ("(put C plank)",)


@pytest.mark.parametrize("goal", ["(on A C) (on B C)", "(and (on A C) (or (on B C) (on plank C)))"])
def test_no_repair_is_made_for_a_goal_that_cannot_be_built(goal):
    rest = f"start: [[A], [B], [C], [plank]]\nposes: {{plank: {ON_ITS_SIDE % 0.02}}}\n"
    episode = Played(f"{PLANK}{rest}goal: (and (clear plank) {goal})")
    assert (episode.run().status, episode.moved) == ("no_plan", False)


def test_open_fingers_are_not_taken_to_hold_a_block_as_long_as_their_gap():
    report = clean(Played("sizes: {X: [0.08, 0.04, 0.02]}\nstart: [[A], [X]]\ngoal: on(A, X)"))
    assert (report.moves, report.repairs) == (1, 0)


def test_a_disc_that_is_dropped_again_on_its_way_back_is_still_restored():
    scenario = load_scenario("hanoi")
    faults = scenario.faults._replace(events=(Event(2, "drop", to="d1"), Event(3, "drop", to="d1")))
    episode = Played(scenario._replace(faults=faults))
    assert episode.run().reached
    assert episode.orders[2:4] == ["put d2 on d3: the domain needs it there"] * 2


def test_two_blocks_swap_their_places():
    assert clean(Played(f"{SPOTS}start: [[p, A], [q, B]]\ngoal: at(A, q), at(B, p)")).moves == 3


def test_a_block_at_a_place_stays_there_under_a_tall_tower():
    scenario = "places: {p: [0.26, 0]}\nstart: [[p, A], [B, C, D]]\ngoal: [[A, D, C, B]]"
    episode = Played(scenario)
    assert clean(episode).moves == 3 and "on(A, p)" in truth(episode)


def test_quantifiers_facts_and_negation():
    goal = (
        "(and (forall (?x) (imply (red ?x) (in ?x tray))) (not (at C p)) (exists (?b) (at ?b q)))"
    )
    episode = Played(f"{SPOTS}start: [[A, B], [p, C]]\nfacts: (red A) (red B)\ngoal: {goal}")
    clean(episode)
    assert {"on(A, tray)", "on(B, tray)", "on(C, q)"} <= truth(episode)


@pytest.mark.parametrize(
    ("size", "height", "moves"), [([0.04, 0.04, 0.07], 0.02, 2), ([0.12, 0.04, 0.02], 0.02, 3)]
)
def test_a_block_on_a_wrong_face_is_turned_back(size, height, moves):
    poses = f"poses: {{X: {ON_ITS_SIDE % height}}}\n"
    episode = Played(f"sizes: {{X: {size}}}\nstart: [[A], [X]]\n{poses}goal: on(X, A)")
    assert clean(episode).moves == moves


def test_one_that_the_goal_does_not_need_is_left_and_one_too_wide_is_told():
    scene = "sizes: {X: [0.12, 0.04, 0.09]}\nstart: [[A], [B], [X]]\n"
    scene += f"poses: {{X: {ON_ITS_SIDE % 0.02}}}\n"
    assert clean(Played(f"{scene}goal: on(B, A)")).moves == 1
    report = Played(f"{scene}goal: on(A, X)").run()
    assert (report.status, report.moves) == ("no_grasp", 0) and "wrong face" in report.reason


def test_a_goal_that_cannot_stand_is_refused_and_the_running_one_goes_on():
    episode = Played("start: [[A], [B], [C]]\ngoal: on(A, B)").wait(1.0)
    episode.send(Goal("on(A, C), on(B, C)"))
    assert "on(A, C), on(B, C): it would not stand" in episode.status.refused.reason
    assert clean(episode).moves == 1


def test_a_pause_between_release_and_push_ends_in_a_push():
    episode = Played(
        "start: [[A], [B], [C], [D]]\ngoal: beside(A, B), beside(C, D), beside(A, C), beside(B, D)"
    )
    episode.until(lambda: episode.status.steps and episode.status.step == episode.status.steps - 1)
    last = episode.status.move[0]
    episode.until(
        lambda: any(
            isinstance(m, Outcome) and m.released and m.released.block == last
            for _, m in episode.log[-20:]
        )
    )
    picks = episode.wait(0.4).simulator.robot_faults.picks
    episode.send(Command("pause"))
    episode.wait(1.0).send(Command("resume"))
    assert clean(episode).moves == picks


def test_what_the_planner_did_not_foresee_comes_back_as_a_fact(monkeypatch):
    """A is boxed in by blocks that must stay, and the planner's model of the hand is blind."""
    blockers = HandRoom.blockers
    monkeypatch.setattr(HandRoom, "blockers", lambda self, box, others: blockers(self, box, {}))
    places = {"q": [0.4, -0.2]}
    for name, position in {"s": [0.45, 0], "t": [0.498, 0], "u": [0.45, 0.048]}.items():
        places[name] = {"position": position, "yaw": 0}
    episode = Played(
        f"places: {places}\nstart: [[s, A], [t, N], [u, E]]\ngoal: at(A, q), at(N, t), at(E, u)"
    )
    report = clean(episode)
    learned = [fact for _, m in episode.log if isinstance(m, Request) for fact in m.learned]
    assert {Atom("obstructs", ("N", "A")), Atom("obstructs", ("E", "A"))} & set(learned)
    assert (report.moves, report.repairs) == (3, 0)


@pytest.mark.parametrize("gap", [0.005, 0.01])
def test_four_towers_too_close_to_grasp_are_pushed_apart(gap):
    x, y = 0.44 + gap, 0.04 + gap
    poses = {"A": [0.4, 0], "B": [x, 0], "C": [0.4, y], "D": [x, y]}
    clean(Played(f"start: [[A, E], [B, F], [C, G], [D, H]]\ngoal: on(E, H)\nposes: {poses}"))


SPANS = """(define (domain spans)
  (:predicates (on ?x ?y) (ontable ?x) (clear ?x) (holding ?x) (handempty))
  (:action pick :parameters (?x) :precondition (and (handempty) (clear ?x) (ontable ?x))
    :effect (and (holding ?x) (not (handempty)) (not (ontable ?x)) (not (clear ?x))))
  (:action span :parameters (?x ?a ?b)
    :precondition (and (holding ?x) (not (= ?a ?b)) (not (= ?x ?a)) (not (= ?x ?b)))
    :effect (and (on ?x ?a) (on ?x ?b) (clear ?x) (handempty)
                 (not (holding ?x)) (not (clear ?a)) (not (clear ?b)))))"""


def test_a_users_domain_builds_a_pyramid_and_its_base_is_shifted_together():
    goal = "on(D, A), on(D, B), on(E, B), on(E, C), on(F, D), on(F, E)"
    start = [[block] for block in "ABCDEF"]
    report = clean(Played(f"domain: {json.dumps(SPANS)}\nstart: {start}\ngoal: {goal}"))
    assert (len(report.steps), report.repairs) == (6, 2)


def test_pegs_of_a_problem_file_become_places(tmp_path, capsys):
    (problem := tmp_path / "p.pddl").write_text(
        """(define (problem two) (:domain hanoi) (:objects p1 p2 p3 d1 d2)
        (:init (on d2 p1) (on d1 d2) (clear d1) (clear p2) (clear p3) (smaller d2 d1)
          (smaller p1 d1) (smaller p2 d1) (smaller p3 d1) (smaller p1 d2) (smaller p3 d2))
        (:goal (and (on d2 p3) (on d1 d2))))"""
    )
    assert main(["run", load_scenario("hanoi").task.files[0], str(problem), "--json"]) == 0
    assert len(json.loads(capsys.readouterr().out)["steps"]) == 3


def test_a_scenario_may_use_the_places_of_a_profile(tmp_path, capsys):
    (arm := tmp_path / "arm.yaml").write_text("extends: default\nplaces: {Dock: [0.4, 0.2]}")
    (scenario := tmp_path / "s.yaml").write_text("start: [[A]]\ngoal: at(A, dock)")
    assert main(["run", str(scenario), "--arm", str(arm), "--json"]) == 0
    position = json.loads(capsys.readouterr().out)["blocks"]["A"]["position"]
    assert position[:2] == pytest.approx([0.4, 0.2], abs=0.002)
    assert main(["run", str(scenario)]) == 2


def test_plan_takes_a_structure_and_export_refuses_it(capsys):
    assert main(["plan", "bridge"]) == 0
    assert "(put plank C D)" in capsys.readouterr().out
    assert main(["export", "bridge"]) == 2


def test_the_last_of_a_layer_that_lies_crooked_beyond_any_grasp_is_pushed_home():
    rows = {
        "A": (0.1525, -0.3921, 0.03, 44.0),
        "B": (0.1072, -0.3451, 0.03, 43.7),
        "C": (0.1063, -0.4374, 0.03, 43.3),
        "D": (0.064, -0.3899, 0.03, 39.4),
        "E": (0.1546, -0.3921, 0.09, 42.5),
        "F": (0.1101, -0.3438, 0.09, 42.9),
        "G": (0.1074, -0.4384, 0.09, 42.8),
        "H": (0.0501, -0.4053, 0.09, 50.8),
    }
    poses = {
        name: {"position": point, "orientation": list(about_z(math.radians(yaw)))}
        for name, (*point, yaw) in rows.items()
    }
    goal = "on(E, A), on(F, B), on(G, C), on(H, D), beside(E, F), beside(G, H), beside(F, H)"
    start = "block_size: 0.06\nstart: [[A, E], [B, F], [C, G], [D, H]]"
    assert clean(Played(f"{start}\nposes: {poses}\ngoal: {goal}", arm="panda")).moves == 0
