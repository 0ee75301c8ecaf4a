"""Checks that `validate` agrees with VAL, on plans that we find and on mutations of them."""

import argparse
import random
import sys
from collections import Counter
from pathlib import Path

from planners import cases
from planners_peers import Peers

from blocks_planner.planning.pddl.grounding import solve_problem
from blocks_planner.planning.pddl.plans import Step
from blocks_planner.planning.pddl.reader import read_problem
from blocks_planner.planning.pddl.validation import validate


def mutated(plan: list[Step], objects: list[str], rng: random.Random) -> list[Step]:
    """Drop, repeat or swap steps, or change an argument."""
    steps, at = list(plan), rng.randrange(len(plan))
    name, args, _ = steps[at]
    place = rng.randrange(len(args) + 1)
    steps[at : at + 2] = rng.choice(
        [
            steps[at + 1 : at + 2],
            [rng.choice(plan), *steps[at : at + 2]],
            steps[at : at + 2][::-1],
            [
                Step(
                    name,
                    tuple(rng.choice(objects) if i == place else a for i, a in enumerate(args)),
                ),
                *steps[at + 1 : at + 2],
            ],
        ]
    )
    return steps


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", metavar="TASKS", type=Path, nargs="+", help="as for planners.py")
    parser.add_argument("--peers", type=Path, required=True, help=Peers.__doc__)
    parser.add_argument("--use", default="test", help="the rows of expected.csv to run")
    parser.add_argument("--mutations", type=int, default=25, help="for each plan")
    args = parser.parse_args()
    peers, rng, counts = Peers(args.peers), random.Random(0), Counter[str]()
    for case in (case for path in args.tasks for case in cases(path.absolute(), args.use)):
        problem = read_problem(case.domain, case.problem)
        plan = [Step(action.name, action.args) for action in solve_problem(problem, "gbfs").plan]
        mutations = [mutated(plan, list(problem.objects), rng) for _ in range(args.mutations)]
        for steps in filter(None, [plan, *mutations]):
            ours = validate(problem, steps)
            theirs = peers.val(case.domain, case.problem, "".join(f"{step}\n" for step in steps))
            if ours.cost == theirs:
                counts["both accept" if ours.valid else "both reject"] += 1
            else:
                counts["disagree"] += 1
                print(f"{case}: VAL's cost is {theirs}, ours {ours.cost}. {ours.reason}")
    print(dict(counts))
    return bool(counts["disagree"])


if __name__ == "__main__":
    sys.exit(main())
