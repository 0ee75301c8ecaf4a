"""Whether blocks can stand as a set of atoms says."""

from blocks_planner.blocks.domain import Towers, state_of, towers_of
from blocks_planner.planning.strips import Atom, State

ARITY = {"on": 2, "ontable": 1, "clear": 1}


def flaw(atoms: State) -> str:
    """Why no arrangement of blocks satisfies ``atoms``, naming those at fault; else empty."""
    under: dict[str, Atom] = {}
    over: dict[str, Atom] = {}
    for atom in sorted(atoms):
        if ARITY.get(atom.predicate) != len(atom.args):
            return f"{atom} is no atom of the blocks world"
        upper, lower = atom.args[0], atom.args[-1]
        if atom.predicate == "on" and upper == lower:
            return f"{atom} puts a block on itself"
        if atom.predicate != "clear" and under.setdefault(upper, atom) != atom:
            return f"{under[upper]} and {atom} put {upper} in two places"
        if atom.predicate != "ontable" and over.setdefault(lower, atom) != atom:
            if over[lower].predicate == "clear":
                return f"{atom} covers {lower}, against {over[lower]}"
            return f"{over[lower]} and {atom} put two blocks on {lower}"
    # What is left is chains and rings, and a ring has no lowest block.
    chained = {block for tower in towers_of(atoms) for block in tower}
    for block, atom in under.items():
        if block not in chained:
            ring = [atom]
            while ring[-1].args[1] != block:
                ring.append(under[ring[-1].args[1]])
            return f"{', '.join(map(str, ring))} form a cycle"
    return ""


def proper_towers(state: State) -> Towers:
    """The towers of a state that gives every atom of them and no other, or ``ValueError``."""
    if cause := flaw(state):
        raise ValueError(f"the state is no set of towers: {cause}")
    towers = towers_of(state)
    if missing := state_of(towers) - state:
        raise ValueError(f"the state is no set of towers: it lacks {min(missing)}")
    return towers
