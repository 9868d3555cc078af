"""Fits a line to noisy points. It goes on from its checkpoint, and saves one when it is stopped.

kfleet submit --name fit --image IMAGE_WITH_NUMPY --upload . --checkpoint state --outputs results \
    -- python3 train.py
"""

import signal
import sys
import threading
from pathlib import Path

import numpy as np

STEPS, SAVE_EVERY = 200, 20
SECONDS_A_STEP = float(sys.argv[1]) if sys.argv[1:] else 0.05
CHECKPOINT, MODEL = Path("state/latest.npz"), Path("results/model.npy")

stopping = threading.Event()
signal.signal(signal.SIGTERM, lambda *_: stopping.set())

first, weights = 0, np.zeros(8)
if CHECKPOINT.exists():
    with np.load(CHECKPOINT) as saved:
        first, weights = int(saved["step"]), saved["weights"]
print(f"starting at step {first}", flush=True)

for step in range(first + 1, STEPS + 1):
    random = np.random.default_rng(step)
    points = random.normal(size=(64, 8))
    targets = points @ np.arange(8) + random.normal(size=64)
    weights -= 0.01 * points.T @ (points @ weights - targets) / 64

    is_stopping = stopping.wait(SECONDS_A_STEP)
    if is_stopping or step % SAVE_EVERY == 0:
        CHECKPOINT.parent.mkdir(exist_ok=True)
        np.savez(partial := CHECKPOINT.with_name("next.npz"), step=step, weights=weights)
        partial.replace(CHECKPOINT)
        print(f"saved step {step}", flush=True)
    if is_stopping:
        sys.exit(143)

MODEL.parent.mkdir(exist_ok=True)
np.save(MODEL, weights)
