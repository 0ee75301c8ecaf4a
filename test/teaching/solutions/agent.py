"""A move to a block's final place is never wrong. When there is none, some block must wait on
the table: up to 12 blocks, try each in breadth-first order; past that, take the first."""

from blocks_planner.teaching.kit import from_table, move, to_table, towers_of


def plan(state, goal):
    wanted = {a.args[0]: a.args[1] if a.predicate == "on" else None for a in goal}
    claimed = {lower: upper for upper, lower in wanted.items() if lower}

    def settled(tower):
        pairs = zip((None, *tower), tower, strict=False)
        return all(wanted.get(up, low) == low and claimed.get(low, up) == up for low, up in pairs)

    def shift(towers, tower, base):
        block, rest = tower[-1], towers - {tower, base} | {tower[:-1], (*base, tower[-1])}
        if not base:
            return rest - {()}, to_table(block, tower[-2])
        step = move(block, tower[-2], base[-1]) if tower[:-1] else from_table(block, base[-1])
        return rest - {()}, step

    def finish(towers, steps):
        bases = {tower[-1]: tower for tower in towers if settled(tower)} | {None: ()}
        for tower in sorted(towers):
            if not settled(tower) and wanted.get(tower[-1]) in bases:
                towers, step = shift(towers, tower, bases[wanted.get(tower[-1])])
                return finish(towers, [*steps, step])
        return towers, steps

    start = frozenset(towers_of(state))
    width = None if sum(map(len, start)) <= 12 else 1
    layer = dict([finish(start, [])])
    while True:
        deeper = {}
        for towers, steps in layer.items():
            if all(map(settled, towers)):
                return steps
            for tower in [t for t in sorted(towers) if len(t) > 1 and not settled(t)][:width]:
                after, step = shift(towers, tower, ())
                deeper.setdefault(*finish(after, [*steps, step]))
        layer = deeper


def choose(plan, goal, due, observed):
    kernel = goal
    for i in reversed(range(len(plan) + 1)):
        if kernel <= observed:
            return i
        if i:
            kernel = (kernel - plan[i - 1].add) | plan[i - 1].pre
    return None
