"""Finding the user's profile and target."""

from pathlib import Path
from typing import Any, NamedTuple

from seawall.core.errors import InputError, did_you_mean
from seawall.dbt_project.jinja import render_setting
from seawall.dbt_project.project import dbt_variable, find_project_file
from seawall.dbt_project.target import Target
from seawall.yaml.reading import mapping_at, read_mapping


class Profile(NamedTuple):
    project_name: str
    project_dir: Path
    folder: Path
    """The one that holds its profiles.yml."""
    place: str
    outputs: dict[str, Any]
    """By target, with their Jinja as written."""
    target_name: str
    recording_targets: tuple[str, ...] | None


def load_profile(
    project_dir: Path | None, profiles_dir: Path | None, profile_name: str | None, target_name: str | None
) -> Profile:
    """Each argument falls back on its `DBT_*` variable, and then on dbt's default."""
    project_file = find_project_file(project_dir)
    project = read_mapping(project_file)
    project_name = _project_key(project, "name", project_file)
    profile_name = profile_name or dbt_variable("PROFILE") or _project_key(project, "profile", project_file)

    root = project_file.parent
    profiles_file, profile = _find_profile(profile_name, profiles_dir or dbt_variable("PROFILES_DIR"), root)
    place = f"{profiles_file}: {profile_name}"
    outputs = profile.get("outputs") if isinstance(profile, dict) else None
    if not isinstance(outputs, dict) or not outputs:
        raise InputError(f"{place} has no `outputs`. List its targets under that key.")

    outputs = {str(name): settings for name, settings in outputs.items()}
    target_name = target_name or dbt_variable("TARGET")
    target_name = target_name or str(render_setting(profile.get("target", "default"), f"{place}.target"))
    if target_name not in outputs:
        raise InputError(
            f"{place} has no target '{target_name}'.{did_you_mean(target_name, outputs)} "
            f"Pass --target with one of: {', '.join(outputs)}."
        )
    names = mapping_at(project, "vars").get("seawall_targets")
    recording = tuple(map(str, names)) if isinstance(names, list) and "{" not in str(names) else None
    return Profile(project_name, root, profiles_file.parent, place, outputs, target_name, recording)


def load_target(
    project_dir: Path | None = None,
    profiles_dir: Path | None = None,
    profile_name: str | None = None,
    target_name: str | None = None,
) -> Target:
    profile = load_profile(project_dir, profiles_dir, profile_name, target_name)
    given = {
        "--project-dir": project_dir,
        "--profiles-dir": profiles_dir,
        "--profile": profile_name,
        "--target": target_name,
    }
    dbt_flags = tuple(word for flag, value in given.items() if value for word in (flag, str(value)))
    project_name, project_dir, _, place, outputs, target_name, recording_targets = profile
    place = f"{place}.outputs.{target_name}"
    settings = render_setting(outputs[target_name], place)
    if not isinstance(settings, dict):
        raise InputError(f"{place} has no connection settings. Add `type` and the adapter's keys under it.")
    return Target(project_name, project_dir, target_name, place, settings, dbt_flags, recording_targets)


def _project_key(project: dict[Any, Any], key: str, project_file: Path) -> str:
    if not project.get(key):
        raise InputError(f"{project_file} has no `{key}`. Add it, and check it with `dbt debug`.")
    return str(render_setting(project[key], f"{project_file}: {key}"))


def _find_profile(name: str, chosen: Path | str | None, project_dir: Path) -> tuple[Path, Any]:
    # dbt looks only in the first two. The third lets --project-dir alone reach a self-contained project.
    folders = [Path(chosen).expanduser()] if chosen else [Path.cwd(), Path.home() / ".dbt", project_dir]
    candidates = dict.fromkeys(folder.resolve() / "profiles.yml" for folder in folders)
    files = [path for path in candidates if path.is_file()]
    if not files:
        tried = " or ".join(str(path.parent) for path in candidates)
        raise InputError(f"No profiles.yml in {tried}. Pass the folder that holds it as --profiles-dir.")
    other_names: list[str] = []
    for path in files:
        profiles = {str(key): profile for key, profile in read_mapping(path).items()}
        if name in profiles:
            return path, profiles[name]
        other_names += profiles
    raise InputError(
        f"No profile '{name}' in {' or '.join(map(str, files))}.{did_you_mean(name, other_names)} "
        "Add it, or pass --profile or --profiles-dir."
    )
