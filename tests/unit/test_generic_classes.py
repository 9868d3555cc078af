"""On Python 3.11, `Column[int](...)` raises TypeError if `Column` is a frozen dataclass with slots.

mypy accepts such a call, so it fails only when that line runs.
"""

import ast

from tests.reference import REPOSITORY

PACKAGES = ("deploy", "dispatcher", "kfleet", "manager", "tests", "worker_agent")


def is_frozen_dataclass(node):
    return isinstance(node, ast.ClassDef) and any(
        "frozen=True" in ast.unparse(decorator) for decorator in node.decorator_list
    )


def subscripted_calls(sources):
    """Finds calls of a subscripted frozen dataclass, made directly or through an alias."""
    nodes = [(file, node) for file, text in sources.items() for node in ast.walk(ast.parse(text))]
    frozen = {node.name for _, node in nodes if is_frozen_dataclass(node)}

    def last_name(node):
        return getattr(node, "id", None) or getattr(node, "attr", None)

    def is_subscripted(node):
        return isinstance(node, ast.Subscript) and last_name(node.value) in frozen

    aliases = {
        last_name(node.targets[0] if isinstance(node, ast.Assign) else node.target)
        for _, node in nodes
        if isinstance(node, ast.Assign | ast.AnnAssign) and is_subscripted(node.value)
    } - {None}
    return sorted(
        f"{file}:{node.lineno}"
        for file, node in nodes
        if isinstance(node, ast.Call)
        and (is_subscripted(node.func) or last_name(node.func) in aliases)
    )


def test_direct_and_aliased_calls_are_found():
    sources = {
        "a": "@dataclass(frozen=True, slots=True)\nclass Column(Generic[T]): ...",
        "b": "Column[int]()\na.Column[int]()\nWide = Column[int]\nWide()\nColumn()\nlist[int]()",
    }
    assert subscripted_calls(sources) == ["b:1", "b:2", "b:4"]


def test_no_frozen_dataclass_is_subscripted_and_then_called():
    files = [file for package in PACKAGES for file in (REPOSITORY / package).rglob("*.py")]
    assert files
    assert subscripted_calls({file: file.read_text() for file in files}) == []
