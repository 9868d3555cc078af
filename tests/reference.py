"""Kueue's published CRDs and examples, which are kept beside the repository and read in place."""

from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[1]


def reference(relative):
    """A file or folder under `../shared/reference`. Skips the test if it is absent."""
    for parent in REPOSITORY.parents[:2]:
        if (path := parent / "shared" / "reference" / relative).exists():
            return path
    pytest.skip(f"../shared/reference/{relative} is absent")
