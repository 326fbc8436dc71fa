"""Where the shipped models and configuration files are."""

from pathlib import Path

from .errors import InputError, ModelError

PACKAGE = Path(__file__).resolve().parents[1]


def share_folder() -> Path:
    """The folder that holds `models`, `config` and `launch`: in a wheel, a checkout or a colcon prefix."""
    places = [PACKAGE / "share", PACKAGE.parents[1], *(up / "share" / PACKAGE.name for up in PACKAGE.parents)]
    for place in places:
        if (place / "config" / "cameras").is_dir():
            return place
    raise ModelError(f"the installation at {PACKAGE} lacks its models and configuration: install it again")


def shipped_model(task: str) -> Path:
    return share_folder() / "models" / task


def shipped_or_own(folder: str, name: str, what: str) -> Path:
    """`name` itself if it ends like a YAML file, or else the file of that name in `config/folder`."""
    if name.lower().endswith((".yaml", ".yml")):
        return Path(name).expanduser()
    shipped = {path.stem: path for path in sorted((share_folder() / "config" / folder).glob("*.yaml"))}
    if name not in shipped:
        raise InputError(f"there is no {what} {name!r}: give one of {', '.join(shipped)}, or a .yaml file")
    return shipped[name]
