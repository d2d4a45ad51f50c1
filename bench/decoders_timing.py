"""The shortest of many calls, which is the time that other work on the machine disturbs least."""

from time import process_time

TURNS = 8


def shortest(function, seconds=0.5, clock=process_time):
    times, total = [], 0.0
    while total < seconds:
        start = clock()
        function()
        times.append(clock() - start)
        total += times[-1]
    return min(times)


def in_turns(*functions, seconds=0.5, clock=process_time):
    """Each one's shortest time. They take turns, since a shared machine's speed drifts."""
    turns = [[shortest(function, seconds / TURNS, clock) for function in functions] for _ in range(TURNS)]
    return [min(times) for times in zip(*turns, strict=True)]
