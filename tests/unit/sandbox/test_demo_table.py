import io

import pytest
from rich.console import Console

from kfleet.sandbox.demo.runner import run_steps
from kfleet.sandbox.errors import SandboxError


async def test_a_failed_step_is_shown_with_its_cause_and_ends_the_demo():
    async def passes():
        return "fine"

    async def fails():
        raise SandboxError("ran on [cloud]")

    output = io.StringIO()
    with pytest.raises(SandboxError, match="failed at: two"):
        await run_steps([("one", passes), ("two", fails), ("three", passes)], Console(file=output))

    shown = output.getvalue()
    assert "FAILED" in shown and "ran on [cloud]" in shown
    assert "three" not in shown and "passed" not in shown
