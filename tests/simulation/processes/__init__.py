"""kfleet's processes on simulated time and a simulated network.

Each runs the list in its production `controllers.py` through the real `Runtime`. Only the clock,
the work queues, the informers' transport and the probing of workers are fake.
"""
