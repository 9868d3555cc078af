"""Virtual time. All chance comes from one seeded generator, so a seed always runs the same way."""

from heapq import heappop, heappush
from itertools import count
from random import Random

EPOCH = 1_800_000_000.0


class Loop:
    def __init__(self, seed=0, *, tracing=False):
        self.now = 0.0
        self.random = Random(seed)
        self.trace = [] if tracing else None
        self._events = []
        self._order = count()

    def at(self, moment, callback, *arguments):
        heappush(self._events, (moment, next(self._order), callback, arguments))

    def after(self, seconds, callback, *arguments):
        heappush(self._events, (self.now + seconds, next(self._order), callback, arguments))

    def within(self, seconds, callback, *arguments):
        moment = self.now + seconds * self.random.random()
        heappush(self._events, (moment, next(self._order), callback, arguments))

    def run_for(self, seconds):
        events, end = self._events, self.now + seconds
        while events and events[0][0] <= end:
            self.now, _, callback, arguments = heappop(events)
            callback(*arguments)
        self.now = end

    def say(self, who, what):
        if self.trace is not None:
            self.trace.append(f"{self.now:9.3f}  {who:<22} {what}")
