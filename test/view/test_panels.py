import re

from blocks_planner.control.messages import Plan, Poses, Status, Verdict
from blocks_planner.perception.pose import Pose
from blocks_planner.sim.simulator import Meddle, Refused
from blocks_planner.view import panels
from blocks_planner.view.story import PLAIN, Sight, Teller

PANELS = (panels.status, panels.plan, panels.atoms, panels.timeline)


def told(*messages):
    teller = Teller()
    for message in messages:
        teller.hear(0.0, message)
    return teller


def test_no_text_of_a_message_becomes_markup():
    text = "<img src=x>"
    story = told(
        Plan(1, 2, "solved", ((text, text),), planner=text),
        Status(3, text, text, text, goal_id=1, steps=1),
        Verdict(1, 2, 3, "replan", text, None, (text, text + "1"), (text, text + "2")),
        Meddle("put", text),
        Refused(text),
    ).story
    for html in [*(draw(story) for draw in PANELS), panels.note(text)]:
        assert "<img" not in html and "&lt;img src=x&gt;" in html


def test_only_the_differences_are_marked():
    story = told(Verdict(1, 1, 1, "replan", "", None, ("both", "lost"), ("both", "new"))).story
    marked = re.findall(r'class="(?:bad|warning)">(.*?)<', panels.atoms(story))
    assert marked == ["− lost", "+ new"]


def test_the_current_step_of_a_long_plan_is_always_listed():
    plan = Plan(1, 2, "solved", tuple(("go", str(n)) for n in range(40)))
    for step in range(40):
        story = told(plan, Status(3, "executing", goal_id=1, step=step, steps=40)).story
        assert re.findall(r'class="now">.*?</i>(.*?)<', panels.plan(story)) == [f"(go {step})"]


def test_a_new_goal_clears_the_plan_and_a_heartbeat_changes_nothing():
    teller = told(Plan(1, 2, "solved", (("go",),)), Status(3, "executing", goal_id=1, steps=1))
    story = teller.story
    teller.hear(1.0, Status(4, "executing", goal_id=1, steps=1))
    assert teller.story is story and story.steps() == ["(go)"]
    teller.hear(2.0, Status(6, "planning", goal_id=5))
    assert teller.story.steps() == []


def test_an_unseen_block_stays_until_another_takes_its_place():
    here, there = Pose((0.4, 0.0, 0.02)), Pose((0.4, 0.2, 0.02))
    sight = Sight().after(Poses(0.0, {"?1": here, "B": there}, 0.04))
    sight = sight.after(Poses(2.0, {"A": here}, 0.04))
    assert sight.poses() == {"A": here, "B": there}
    assert sight.unseen("B") and not sight.unseen("A")
    assert sight.colour("never seen") == PLAIN
