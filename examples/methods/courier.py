"""HTN methods for courier.pddl: deliver one parcel after another."""

from blocks_planner.planning.methods.htn import Compound, Hierarchy, Method
from blocks_planner.planning.strips import Atom


def hierarchy(task):
    actions = {(action.name, *action.args): action for action in task.actions}

    def places(state, predicate):
        return dict(atom.args for atom in sorted(state) if atom.predicate == predicate)

    def deliver(state, parcel, target):
        yield Method("already-there", [], frozenset({Atom("lies", (parcel, target))}))
        source, vans = places(state, "lies")[parcel], places(state, "parked")
        for van in sorted(vans, key=lambda van: vans[van] != source):
            fetch = [Compound("go", (van, source)), actions["load", parcel, van, source]]
            bring = [Compound("go", (van, target)), actions["unload", parcel, van, target]]
            yield Method("van", fetch + bring)

    def go(state, van, target):
        here = places(state, "parked")[van]
        yield (
            Method("stay", [])
            if here == target
            else Method("road", [actions["drive", van, here, target]])
        )

    tasks = [Compound("deliver", atom.args) for atom in sorted(task.goal)]
    return Hierarchy({"deliver": deliver, "go": go}, task.init, tasks, task.goal)
