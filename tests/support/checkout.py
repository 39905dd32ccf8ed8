"""Where the checkout is, and which parts of it are the dbt package."""

import shutil
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DBT_PACKAGE_FOLDERS = ("macros", "models", "seeds")


def copy_dbt_package(destination: Path) -> None:
    destination.mkdir(parents=True)
    shutil.copy(ROOT / "dbt_project.yml", destination)
    for folder in DBT_PACKAGE_FOLDERS:
        shutil.copytree(ROOT / folder, destination / folder)
