"""Runs everything that is not the manager, and keeps its CPU time apart."""

import asyncio
import gc
import time


class StandIns:
    def __init__(self):
        self.cpu_seconds = 0.0
        self._loop = asyncio.get_running_loop()
        self._due = []
        self.crash = self._loop.create_future()
        """Gets the first error of a stand-in, which the event loop would only log."""

    def soon(self, act, *arguments):
        """On the next turn of the event loop."""
        if not self._due:
            self._loop.call_soon(self._run_due)
        self._due.append((act, arguments))

    def after(self, seconds, act, *arguments):
        return self._loop.call_later(seconds, self.soon, act, *arguments)

    def ask(self, act, *arguments):
        """A future of what `act` returns."""
        answer = self._loop.create_future()
        self.soon(_answer, answer, act, arguments)
        return answer

    def _run_due(self):
        due, self._due = self._due, []
        # The heap is shared, so every collection is left to count against the manager.
        gc.disable()
        started = time.process_time()
        try:
            for act, arguments in due:
                act(*arguments)
        except Exception as error:
            if not self.crash.done():
                self.crash.set_exception(error)
        finally:
            self.cpu_seconds += time.process_time() - started
            gc.enable()


def _answer(answer, act, arguments):
    if not answer.cancelled():
        answer.set_result(act(*arguments))
