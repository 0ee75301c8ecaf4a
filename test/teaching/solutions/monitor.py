def regress(subgoal, action):
    return (subgoal - action.add) | action.pre


def kernels(goal, plan):
    found = [goal]
    for action in reversed(plan):
        found.insert(0, regress(found[0], action))
    return found


def choose(kernels, observed):
    return max((i for i, kernel in enumerate(kernels) if kernel <= observed), default=None)
