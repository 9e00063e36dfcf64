"""What import-linter cannot say: no modules import each other in a circle, not even for types or inside a function."""

import ast
import graphlib
from pathlib import Path

import skillpm

ROOT = Path(skillpm.__file__).parent


def module_name(file):
    return ".".join(file.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__")


def imported_by(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_no_modules_form_a_cycle():
    files = {module_name(file): file for file in ROOT.rglob("*.py")}
    graph = {name: set(imported_by(file)) & files.keys() - {name} for name, file in files.items()}
    assert "skillpm.resolver.resolve" in graph["skillpm.ops.pipeline"]
    assert set(graphlib.TopologicalSorter(graph).static_order()) == files.keys()
