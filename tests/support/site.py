"""A site's package, installed for one server alone."""

import shutil
import tomllib
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples" / "site"


def environment(folder):
    """Lay the example package out in a folder as pip would, and return what a server needs."""
    project = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]
    (record := folder / "site_methods-1.0.dist-info").mkdir()
    (record / "METADATA").write_text(f"Name: {project['name']}\nVersion: 1.0\n")
    lines = []
    for group, entries in project["entry-points"].items():
        lines += [f"[{group}]", *(f"{name} = {target}" for name, target in entries.items())]
    (record / "entry_points.txt").write_text("\n".join(lines))
    shutil.copy(EXAMPLE / "site_methods.py", folder)
    return {"PYTHONPATH": str(folder)}
