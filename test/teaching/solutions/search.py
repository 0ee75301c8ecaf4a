from collections import deque


def applicable(state, action):
    return action.pre <= state


def progress(state, action):
    return (state - action.delete) | action.add


def bfs(init, goal, actions):
    paths, queue = {init: []}, deque([init])
    while queue:
        state = queue.popleft()
        if goal <= state:
            return paths[state]
        for action in actions:
            if applicable(state, action) and (after := progress(state, action)) not in paths:
                paths[after] = [*paths[state], action]
                queue.append(after)
    return None
