"""The limits that keep the source easy to find one's way in. lint-imports checks the layers."""

import ast
from collections import Counter, defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import grimp

SOURCE = Path(__file__).parents[1] / "src/wordsight"
MODULES = sorted(SOURCE.rglob("*.py"))
MOST_MODULES = 14


def test_no_folder_has_too_many_modules():
    sizes = Counter(path.parent for path in MODULES if path.name != "__init__.py")
    assert SOURCE in sizes
    assert {folder: size for folder, size in sizes.items() if size > MOST_MODULES} == {}


def test_no_modules_import_each_other_in_a_circle():
    graph = grimp.build_graph("wordsight", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    order = list(TopologicalSorter(imports).static_order())  # raises, and names the circle
    assert order.index("wordsight.records") < order.index("wordsight.api")


def test_no_two_classes_have_one_name():
    homes = defaultdict(list)
    for path in MODULES:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ClassDef):
                homes[node.name].append(str(path.relative_to(SOURCE)))
    assert "Wordsight" in homes
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}
