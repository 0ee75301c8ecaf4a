"""Each of the monitor's decisions, on the simulated arm."""

from episodes import Played

from blocks_planner.control.messages import Plan, Verdict
from blocks_planner.episode.measures import Measures
from blocks_planner.sim.simulator import Meddle

APART = (
    "goal: on(A, B)\nposes: {C: {position: [0.3, -0.3, 0.02]}, B: {position: [0.3, 0.3, 0.02]}}\n"
)


def dropping(scenario, **options):
    episode = Played(scenario, **options)
    episode.observers.append(measures := Measures(episode.simulator))
    episode.during("carry", 0.4).send(Meddle("drop"))
    return episode, measures


def test_a_block_that_falls_back_to_the_table_is_picked_again_without_a_search():
    episode, measures = dropping(APART.replace("C:", "A:") + "start: [[A], [B]]")
    report = episode.run()
    assert (report.status, report.moves, report.replans) == ("goal_reached", 2, 0)
    assert episode.decisions == ["repeat", "done"]
    assert episode.orders == ["(from-table A B)"] * 2
    assert 0 < measures.reactions[0] <= 0.15


def test_a_block_that_falls_during_a_move_causes_a_replan():
    episode, _ = dropping(APART + "start: [[C, A], [B]]")
    report = episode.run()
    assert (report.status, report.replans) == ("goal_reached", 1)
    assert episode.orders == ["(move A C B)", "(from-table A B)"]
    verdict = episode.of(Verdict)[0]
    assert verdict.decision == "replan"
    assert (verdict.missing, verdict.unexpected) == (["on(A, B)"], ["clear(B)", "ontable(A)"])


IRRELEVANT = """
start: [[A], [B], [C], [X], [Y]]
goal: [[A, B, C]]
faults: {events: [{move: 1, do: relocate, block: X, to: Y}]}
"""


def test_an_irrelevant_change_is_reported_and_causes_no_search():
    episode = Played(IRRELEVANT)
    report = episode.run()
    assert (report.status, report.moves, report.replans) == ("goal_reached", 2, 0)
    assert episode.decisions == ["continue", "done"]
    assert episode.of(Verdict)[0].unexpected == ["on(X, Y)"]


def test_the_full_monitor_replans_on_that_same_change():
    report = Played(IRRELEVANT, monitor="full").run()
    assert (report.status, report.replans) == ("goal_reached", 1)


def test_a_helpful_change_skips_steps():
    episode = Played(
        "start: [[A, D], [B], [C]]\ngoal: [[A, B, C], [D]]\n"
        "faults: {events: [{move: 1, do: relocate, block: D, to: table},"
        " {move: 1, do: relocate, block: B, to: A}]}"
    )
    report = episode.run()
    assert len(episode.of(Plan)[0].steps) == 3
    assert (report.status, report.moves, report.replans) == ("goal_reached", 1, 0)
    assert episode.decisions == ["skip", "done"]


def test_the_panda_recovers_from_sussman_drop_wherever_its_block_tumbles():
    report = Played("sussman_drop", arm="panda").run()
    assert (report.status, report.faults, report.incidents) == ("goal_reached", {"drop": 1}, ())


def test_sussman_drop_lands_on_a_block_and_is_replanned():
    episode = Played("sussman_drop")
    report = episode.run()
    assert report[:5] == ("goal_reached", "", 4, 1, {"drop": 1})
    assert episode.of(Verdict)[0].unexpected == ["on(C, B)"]


def test_the_open_loop_does_not_recover_and_does_not_claim_to():
    report = Played("sussman_drop", monitor="none").run()
    assert (report.status, report.replans) == ("goal_not_reached", 0)


def test_a_grasp_that_always_fails_ends_with_the_reason():
    report = Played("start: [[A], [B]]\ngoal: on(A, B)\nfaults: {miss: 1}").run()
    assert (report.status, report.moves) == ("too_many_attempts", 8)
    assert "8 attempts" in report.reason
