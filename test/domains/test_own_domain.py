"""A user's PDDL drives the arm, and its rules are kept."""

import json
from pathlib import Path

import pytest
from episodes import Played

from blocks_planner.cli.main import main
from blocks_planner.control.messages import Command, Goal, Tell
from blocks_planner.control.monitor import Monitor
from blocks_planner.domains.user import UserDomain
from blocks_planner.episode.campaign import Trial
from blocks_planner.episode.scenario_file import load_scenario, parse_scenario, scenario_text
from blocks_planner.errors import InputError
from blocks_planner.planning.pddl.reader import parse_domain, parse_problem
from blocks_planner.planning.result import Result
from blocks_planner.planning.strips import Action, Atom
from blocks_planner.resources import share
from blocks_planner.sim.simulator import Meddle

EXAMPLE = Path(__file__).parents[2] / "examples/inspection"
FOUR = (share() / "config/domains/four_operators.pddl").read_text()
MOVES = """(define (domain d) (:requirements :adl :fluents)
 (:types cube) (:constants table)
 (:predicates (sits ?y ?x - object) (free ?x - object) (locked ?x - cube) (painted ?x - cube))
 (:functions (paint))
 (:action put :parameters (?to - object ?x - cube ?from - object)
  :precondition (and (sits ?x ?from) (free ?x) (free ?to) (not (= ?x ?to)) (not (= ?to ?from))
                     (not (locked ?x)))
  :effect (and (sits ?x ?to) (free ?from) (not (sits ?x ?from))
               (when (not (= ?to table)) (not (free ?to)))))
 (:action paint :parameters (?x - cube) :precondition (and (free ?x) (> (paint) 0))
  :effect (and (painted ?x) (decrease (paint) 1))))"""
ALIASES = "predicates: {sits: on, free: clear}\ntypes: {cube: [A, B, C]}\n"
SUSSMAN = "start: [[A, C], [B]]\ngoal: on(A, B), on(B, C)\n"


def own(domain, rest):
    return parse_scenario(f"domain: {json.dumps(domain)}\n{rest}")


def moves(goal, facts="", rest=""):
    facts = f"facts: (free table) (= (paint) 1) {facts}\n"
    return own(MOVES, f"{ALIASES}start: [[A, C], [B]]\ngoal: {goal}\n{facts}{rest}")


def test_pick_and_place_as_two_actions_are_as_smooth_as_one_move():
    built_in, split = Played("sussman").run(), Played("four_operators").run()
    assert split.steps[:2] == ("(unstack c a)", "(put-down c)")
    assert (split.status, split.moves, split.replans, split.repairs) == ("goal_reached", 3, 0, 0)
    assert split.sim_seconds < 1.03 * built_in.sim_seconds


@pytest.mark.parametrize("fault", ["drop", "miss"])
def test_after_a_fault_the_pick_is_repeated(fault):
    report = Played(own(FOUR, SUSSMAN + f"faults: {{events: [{{move: 2, do: {fault}}}]}}")).run()
    assert (report.status, report.steps.count("(pick-up b)")) == ("goal_reached", 2)


def test_a_goal_may_leave_a_block_in_the_hand_and_a_miss_does_not_fake_that():
    scenario = own(
        FOUR, "start: [[A, B]]\ngoal: holding(A)\nfaults: {events: [{move: 2, do: miss}]}"
    )
    episode = Played(scenario)
    assert (episode.run().status, episode.held, episode.report().moves) == ("goal_reached", "A", 3)


def test_names_and_argument_order_are_free_and_remembered_effects_need_no_motion():
    report = Played(moves("sits(A, B), painted(B)")).run()
    assert sorted(report.steps) == ["(paint b)", "(put b a table)", "(put table c a)"]
    assert (report.status, report.moves) == ("goal_reached", 2)


def test_numbers_and_facts_outlast_a_goal_and_a_restart_but_not_a_reset():
    episode = Played(moves("painted(B)"))
    assert (episode.run().reached, episode.moved) == (True, False)
    episode.wait(0.3).restart(Monitor)
    episode.wait(1.2).send(Goal("painted(C)"))
    episode.reach("no_plan")
    episode.send(Meddle("reset"))
    assert episode.reach("goal_reached", 5).steps == ("(paint b)", "(paint c)")


def test_facts_that_are_told_stop_a_step_that_they_forbid_and_allow_it_again():
    episode = Played(moves("sits(C, B)")).during("approach", 0.2)
    episode.send(Tell("(locked c)"))
    episode.reach("no_plan")
    assert episode.simulator.robot_faults.picks == 0
    episode.send(Tell("(sits c b)"))
    assert "is observed" in episode.status.refused.reason
    episode.send(Tell("(not (locked C))"))
    assert episode.reach("goal_reached").reached


def test_a_scene_in_which_the_domain_is_stuck_is_restored_by_a_repair():
    # Once C is on B, nothing in this domain can take it off again.
    stuck = FOUR.replace(
        "(clear ?block) (on ?block ?lower))", "(clear ?block) (on ?block ?lower) (top ?lower))"
    )
    stuck = stuck.replace("(handempty))\n\n", "(handempty) (top ?x))\n\n", 1)
    faults = "facts: (top A)\nfaults: {events: [{move: 2, do: relocate, block: C, to: B}]}"
    episode = Played(own(stuck, SUSSMAN + faults))
    report = episode.run()
    assert (report.status, report.repairs) == ("goal_reached", 1)
    assert "(unstack c b)" not in report.steps
    assert "put C on the table: the domain needs it there" in episode.orders


def test_a_dropped_block_that_the_domain_takes_to_be_in_the_hand_is_picked_up_again():
    remembered = FOUR.replace("handempty", "arm-free")
    report = Played(
        own(remembered, SUSSMAN + "facts: (arm-free)\nfaults: {events: [{move: 2, do: drop}]}")
    ).run()
    assert (report.status, report.faults) == ("goal_reached", {"drop": 1})


def test_a_pause_between_pick_and_place_loses_nothing():
    episode = Played("four_operators").during("carry", 0.2)
    episode.send(Command("pause"))
    episode.wait(1).send(Command("resume"))
    report = episode.run()
    assert (report.status, report.moves, len(report.steps), report.repairs) == (
        "goal_reached",
        3,
        6,
        0,
    )


def test_a_durative_plan_runs_one_action_at_a_time():
    domain = """(define (domain d) (:predicates (on ?x ?y) (ontable ?x) (clear ?x))
     (:durative-action lay :parameters (?x ?y) :duration (= ?duration 2)
      :condition (and (at start (clear ?x)) (at start (clear ?y)) (at start (ontable ?x))
                      (over all (not (= ?x ?y))))
      :effect (and (at start (not (ontable ?x))) (at start (not (clear ?y)))
                   (at end (on ?x ?y)))))"""
    report = Played(own(domain, "start: [[A], [B], [C], [D]]\ngoal: [[A, B], [C, D]]")).run()
    assert (report.status, sorted(report.steps)) == ("goal_reached", ["(lay b a)", "(lay d c)"])


def test_an_effect_that_no_motion_can_bring_about_is_refused_before_any_motion():
    whole_towers = MOVES.replace("(free ?x) (free ?to)", "(free ?to)")
    scenario = own(whole_towers, f"{ALIASES}start: [[A, C], [B]]\ngoal: sits(A, B)")
    episode = Played(scenario)
    report = episode.run()
    assert (report.status, episode.moved) == ("impossible_action", False)
    assert report.reason == "no motion gives (put b a table) its effect (sits a b): a is not clear"
    magic = FOUR.replace(
        "(:action stack", "(:action wish :parameters (?x) :effect (clear ?x)) (:action stack"
    )
    with pytest.raises(InputError, match=r"'wish' changes \(clear \?x\)"):
        UserDomain(own(magic, SUSSMAN).task.problem)


def problem(init):
    head = "(problem p) (:domain four-operators) (:objects a b)"
    return f"(define {head} (:init {init}) (:goal (on a b)))"


@pytest.mark.parametrize(
    ("init", "words"),
    [
        ("(handempty) (on b a) (ontable a) (clear b) (clear a)", "(clear a) contradicts"),
        ("(on b a) (ontable a) (clear b)", "lacks (handempty)"),
        ("(handempty) (on b a) (on a b)", "on(a, b), on(b, a): they form a cycle"),
        ("(handempty) (on b a) (ontable a) (ontable b)", "on(b, a), ontable(b): b is in two"),
        ("(holding a) (ontable b) (clear b)", "(holding a)"),
    ],
)
def test_a_start_that_no_scene_can_have_is_refused(tmp_path, capsys, init, words):
    (file := tmp_path / "p.pddl").write_text(problem(init))
    assert main(["run", str(share() / "config/domains/four_operators.pddl"), str(file)]) == 2
    assert words in capsys.readouterr().err


def test_two_pddl_files_run_as_they_are(tmp_path, capsys):
    (file := tmp_path / "p.pddl").write_text(problem("(HANDEMPTY) (on b a) (ontable a) (clear b)"))
    files = [str(share() / "config/domains/four_operators.pddl"), str(file)]
    assert main(["run", *files, "--record", str(tmp_path / "r.mcap")]) == 0
    assert "observed  clear, handempty, holding, on, ontable" in capsys.readouterr().out
    assert main(["campaign", *files, "--episodes", "2", "--jobs", "2", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["summary"][0]["reached"] == 2
    assert main(["run", *files, "--record", str(file), "--overwrite"]) == 2


def test_a_real_arm_waits_until_the_scene_is_the_problems_start():
    episode = Played("four_operators", settings={"trust_simulator": False})
    episode.simulator.handle(Meddle("put", "C", (0.35, 0.3)))
    episode.kill(Monitor)
    episode.parties.append(Monitor(episode.settings(), starts=True))
    episode.wire = lambda message: [] if isinstance(message, Goal) else None
    episode.send(Command("resume"))
    assert "(on c a)" in episode.reach("invalid_start").reason
    assert not episode.moved


def test_a_scenario_with_a_domain_is_saved_whole():
    for scenario in (moves("sits(A, B)"), load_scenario("four_operators")):
        copy = parse_scenario(scenario_text(scenario))
        assert (copy.start, copy.goal_text) == (scenario.start, scenario.goal_text)
        assert copy.task.problem.init == scenario.task.problem.init


def test_a_type_is_asked_for_only_where_it_is_ambiguous():
    rest = "predicates: {sits: on, free: clear}\nstart: [[A], [B]]\ngoal: sits(A, B)"
    typed = MOVES.replace("(sits ?y ?x - object)", "(sits ?y - cube ?x - object)")
    assert "cube" in own(typed, rest).task.problem.objects["a"]
    with pytest.raises(InputError, match="'a' may be any of cube, object; say which under 'types'"):
        own(MOVES, rest)


WORDS = FOUR.replace("(:predicates", "(:predicates (heavy ?x) (hue ?x ?h) (warm ?h) (fits ?x ?y)")


@pytest.mark.parametrize("facts", ["(heavy AA)", "(hue AA red)", "(fits A B) (fits B AA)"])
def test_a_misspelt_block_in_the_facts_is_no_new_object(facts):
    with pytest.raises(InputError, match=r"unknown block 'aa'; did you mean 'a'.* under 'types'"):
        own(WORDS, f"{SUSSMAN}facts: {facts}")
    assert (
        "aa" in own(WORDS, f"{SUSSMAN}facts: {facts}\ntypes: {{object: AA}}").task.problem.objects
    )


def test_facts_may_bring_in_what_is_plainly_no_block():
    assert "red" in own(WORDS, f"{SUSSMAN}facts: (hue A red) (warm red)").task.problem.objects
    typed = MOVES.replace("cube)", "cube tin)", 1).replace(
        "(locked ?x - cube)", "(locked ?x - cube) (full ?t - tin)"
    )
    assert (
        "tin"
        in own(
            typed, f"{ALIASES}{SUSSMAN.replace('on(', 'sits(')}facts: (full blue)"
        ).task.problem.objects["blue"]
    )
    with pytest.raises(InputError, match="unknown block 'bb'"):
        moves("(painted a)", "(locked BB)")


def inspection(tmp_path, old="", new=""):
    (file := tmp_path / "plugin.py").write_text(
        (EXAMPLE / "plugin.py").read_text().replace(old, new)
    )
    return Played(load_scenario(str(EXAMPLE / "scenario.yaml")), plugin=str(file))


def test_a_plug_in_decides_a_predicate_and_carries_out_an_action(tmp_path):
    episode, highest = inspection(tmp_path), 0.0
    while not episode.over:
        episode.step()
        highest = max(highest, episode.simulator.world.poses()["C"].position[2])
    report = episode.report()
    assert (report.status, report.steps) == (
        "goal_reached",
        ("(take c)", "(inspect c)", "(stack c b)"),
    )
    assert (highest > 0.24, report.strikes, report.violations) == (True, 0, 0)


@pytest.mark.parametrize("line", ["robot.wait(0.5)", "return math.hypot(x, y) > 0.5"])
def test_an_exception_in_a_plug_in_stops_the_arm_and_names_its_line(tmp_path, line):
    episode = inspection(tmp_path, line, "1 / 0")
    number = (EXAMPLE / "plugin.py").read_text().splitlines().index(f"    {line}") + 1
    report = episode.run()
    assert report.status == "plugin_error"
    assert f"plugin.py:{number}: ZeroDivisionError" in report.reason
    assert episode.wait(0.3).still()


def test_a_skill_that_is_paused_ends_and_is_run_again(tmp_path):
    episode = inspection(tmp_path)
    episode.until(lambda: episode.status.reason == "(inspect c)").wait(0.3).send(Command("pause"))
    assert episode.wait(0.6).still()
    assert not episode.status.facts.added
    episode.send(Command("resume"))
    assert episode.run().steps.count("(inspect c)") == 2


def test_a_plug_in_that_does_not_fit_the_domain_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"plugin.py:\d+: .*did you mean 'inspect'"):
        inspection(tmp_path, "def inspect(", "def inspekt(")
    with pytest.raises(InputError, match="must take the scene, and then 1 more"):
        inspection(tmp_path, "far(scene, block)", "far(block)")


def test_a_custom_solver_gets_all_atoms_of_a_grounder_and_may_name_its_actions():
    from blocks_planner.perception.scene import ground

    red, on, clear = Atom("red", ("B",)), Atom("on", ("A", "B")), Atom("clear", ("B",))
    lay = Action("lay", ("B", "A"), frozenset({red, clear}), frozenset({on}), frozenset({clear}))

    def solver(state, goal, limits, room):
        return Result("solved", "mine", (lay,)) if red in state else Result("unsolvable", "mine")

    settings = {"solver": solver, "grounder": lambda poses, size: ground(poses, size).atoms | {red}}
    report = Played("start: [[A], [B]]\ngoal: on(A, B)", settings=settings).run()
    assert (report.status, report.steps) == ("goal_reached", ("(lay B A)",))


@pytest.mark.parametrize("step", [[], ["fly", "a"], ["stack", "a"]])
@pytest.mark.parametrize("name", ["sussman", "four_operators"])
def test_a_plan_with_no_such_action_is_refused(name, step):
    domain = Trial(0, scenario=load_scenario(name)).episode().domain
    with pytest.raises(InputError, match="is no action"):
        domain.read_plan([step])


def test_a_goal_that_rests_on_memory_says_so():
    report = Played(moves("(and (painted c) (sits c a))")).run()
    assert (report.status, report.reason) == ("goal_reached", "remembered, and not seen: painted")


def test_a_function_without_a_value_is_named():
    scenario = own(MOVES, f"{ALIASES}start: [[A, C], [B]]\ngoal: (painted c)")
    assert "the function 'paint' has no value" in Played(scenario).run().reason


def test_a_forgotten_delete_effect_is_blamed_on_its_own_action():
    careless = FOUR.replace("(not (holding ?block)) (not (clear ?lower))", "(not (holding ?block))")
    scenario = own(careless, "start: [[A], [B], [C]]\ngoal: (and (on a c) (holding c))")
    assert "c) lacks the effect (not (clear c))" in Played(scenario).run().reason


def test_a_domain_may_have_its_own_word_for_what_the_hand_holds():
    report = Played(own(FOUR.replace("holding", "carry"), SUSSMAN)).run()
    assert (report.status, report.moves) == ("goal_reached", 3)


def test_slots_that_are_on_the_table_are_not_taken_for_blocks():
    domain = parse_domain(
        """(define (domain d) (:requirements :typing) (:types cube slot)
        (:predicates (ontable ?s - slot) (holding ?c - cube))
        (:action take :parameters (?c - cube) :effect (holding ?c)))"""
    )
    text = "(:objects c - cube s - slot) (:init (ontable s)) (:goal (holding c))"
    with pytest.raises(InputError, match=r"cannot take 's'.*a place must stand on nothing"):
        UserDomain(parse_problem(f"(define (problem p) (:domain d) {text})", domain))


def test_a_forgotten_decorator_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"plugin.py:\d+: inspect has the name .* add @skill"):
        inspection(tmp_path, "@skill", "")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("return math", "math", "far returned None"),
        ("robot.wait(0.5)", "return False", "inspect returned False"),
        ("move_to(*INSPECTOR)", "move_to(35, 0, 1)", "cannot move to (35, 0, 1) m: out of reach"),
    ],
)
def test_a_slip_in_a_plug_in_is_named(tmp_path, old, new, words):
    assert words in inspection(tmp_path, old, new).run().reason


YARD = """(define (domain yard) (:predicates (at ?x ?p) (clear ?p))
 (:action move :parameters (?x ?from ?to) :precondition (and (at ?x ?from) (clear ?to))
  :effect (and (at ?x ?to) (clear ?from) (not (at ?x ?from)) (not (clear ?to)))))"""


@pytest.mark.parametrize("dropped", [[], [1, 3], [2]])
def test_a_block_makes_way_and_returns_though_the_domain_knows_no_table(dropped):
    spots = {"q": [0.4, -0.2], "s": [0.45, 0], "t": [0.498, 0], "u": [0.45, 0.048]}
    places = {name: {"position": position, "yaw": 0} for name, position in spots.items()}
    faults = {"events": [{"move": move, "do": "drop"} for move in dropped]}
    rest = "start: [[s, A], [t, N], [u, E]]\ngoal: at(A, q), at(N, t), at(E, u)\n"
    report = Played(own(YARD, f"places: {places}\n{rest}faults: {faults}")).run()
    assert report.reached and set(report.steps) == {"(move a s q)"}
    assert dropped or (report.moves, report.replans) == (3, 0)
