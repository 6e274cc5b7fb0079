"""No module imports itself through others, not even from inside a function."""

import ast
from importlib.util import resolve_name
from itertools import accumulate
from pathlib import Path

import networkx as nx

ROOT = Path(__file__).parents[1]
PACKAGES = {"lab": "wsnlab", "sim": "wsnlab.sim", "detect": "wsnlab.detect"}


def imported(node, package):
    """The dotted names imported under `node`, but for those that only a type checker reads."""
    children = ast.iter_child_nodes(node)
    match node:
        case ast.Import(names):
            yield from (alias.name for alias in names)
        case ast.ImportFrom(module, names, level):
            module = resolve_name("." * level + (module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in names)
        case ast.If(ast.Name("TYPE_CHECKING") | ast.Attribute(attr="TYPE_CHECKING")):
            children = node.orelse
    for child in children:
        yield from imported(child, package)


def import_graph(root):
    names = {}
    for folder, top in PACKAGES.items():
        for path in (root / folder).rglob("*.py"):
            package = ".".join([top, *path.parent.relative_to(root / folder).parts])
            module = package if path.stem == "__init__" else f"{package}.{path.stem}"
            names[module] = set(imported(ast.parse(path.read_bytes()), package))
    graph = nx.DiGraph()
    for module, targets in names.items():
        for name in targets:
            homes = [home for home in accumulate(name.split("."), "{}.{}".format) if home in names]
            for home in homes:
                # Python first runs each package on the way, unless the importer is inside it.
                if home != module and (home == homes[-1] or not module.startswith(f"{home}.")):
                    graph.add_edge(module, home)
    return graph


def circles(graph):
    return [sorted(part) for part in nx.strongly_connected_components(graph) if len(part) > 1]


def test_no_imports_form_a_circle():
    graph = import_graph(ROOT)
    assert graph.has_edge("wsnlab.commands", "wsnlab.commands.detect")
    assert circles(graph) == []


def test_an_import_in_a_function_counts_and_one_for_type_checkers_does_not(tmp_path):
    sources = {
        "a": "from wsnlab.b import f\nimport wsnlab.c",
        "b": "def f():\n    from . import a",
        "c": "if TYPE_CHECKING:\n    import wsnlab.a",
    }
    (tmp_path / "lab").mkdir()
    for name, source in sources.items():
        (tmp_path / f"lab/{name}.py").write_text(source)
    assert circles(import_graph(tmp_path)) == [["wsnlab.a", "wsnlab.b"]]


def test_a_package_on_the_way_to_a_module_counts(tmp_path):
    (tmp_path / "lab/b").mkdir(parents=True)
    sources = {"a": "from wsnlab.b.c import f", "b/__init__": "import wsnlab.a", "b/c": ""}
    for name, source in sources.items():
        (tmp_path / f"lab/{name}.py").write_text(source)
    assert circles(import_graph(tmp_path)) == [["wsnlab.a", "wsnlab.b"]]
