"""The runner's packages import each other without a cycle."""

import ast
import graphlib
import importlib.util
from collections import defaultdict

import pytest

from support import ROOT


def imported_names(path, package):
    """Those inside functions too."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def lowest_first(root):
    """Raises CycleError, which names the packages, where there is no such order."""
    uses = defaultdict(set)
    for path in root.glob("*/**/*.py"):
        folders = path.parent.relative_to(root.parent).parts
        for name in imported_names(path, ".".join(folders)):
            top, *inside = name.split(".")
            if top == root.name:
                uses[folders[1]] |= set(inside[:1]) - {folders[1]}
    return list(graphlib.TopologicalSorter(uses).static_order())


def test_the_packages_have_no_cycle():
    order = lowest_first(ROOT / "harness/cuda_repros")
    assert (order[0], order[-1]) == ("system", "cli")


@pytest.mark.parametrize("back", ["import top.a.x", "from top import a", "from ...a.x import y"])
def test_a_cycle_through_a_lazy_import_is_seen(tmp_path, back):
    files = {"top/a/x.py": "import top.b.deep.y", "top/b/deep/y.py": f"def lazy():\n    {back}"}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    with pytest.raises(graphlib.CycleError):
        lowest_first(tmp_path / "top")
