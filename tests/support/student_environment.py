"""A virtual environment with only the client wheel, its dependencies and Kaggle's packages."""

import subprocess
import venv
from importlib.metadata import Distribution, distribution

from packaging.requirements import Requirement


def install_client_wheel(url, root):
    """Create the environment in `root`, install the wheel at `url`, and return the `bin` directory."""
    venv.create(root)
    site_packages = next(root.glob("lib/*/site-packages"))
    _link_packages(["pip"], root, site_packages)
    subprocess.run([root / "bin" / "pip", "install", "--no-index", "--no-deps", url], check=True)
    (installed,) = Distribution.discover(name="heldout", path=[str(site_packages)])
    _link_packages([*installed.requires, "kaggle", "kagglehub", "six"], root, site_packages)
    return root / "bin"


def _link_packages(requirements, root, site_packages):
    """Symlink `requirements` and their dependencies from this environment, to avoid installing them."""
    for requirement in map(Requirement, requirements):
        if requirement.marker and not requirement.marker.evaluate({"extra": ""}):
            continue
        package = distribution(requirement.name)
        for top_level_name in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
            if not (site_packages / top_level_name).exists():
                (site_packages / top_level_name).symlink_to(package.locate_file(top_level_name))
        for script in package.entry_points.select(group="console_scripts"):
            script_path, call = root / "bin" / script.name, f"{script.module}.{script.attr}()"
            script_path.write_text(f"#!{root}/bin/python\nimport sys, {script.module}\nsys.exit({call})\n")
            script_path.chmod(0o755)
        _link_packages(package.requires or [], root, site_packages)
