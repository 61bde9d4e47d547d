"""The user's own package registry. uv reads its own settings, but not pip's."""

import configparser
import os
from contextlib import suppress
from pathlib import Path

import platformdirs

from docagent.errors import InputError

_UV_REGISTRY = ("UV_DEFAULT_INDEX", "UV_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_CONFIG_FILE")
# pip's setting, uv's variable, and what separates its items. Addresses can hold passwords, so none is an argument.
_TRANSLATIONS = (
    ("index-url", "UV_DEFAULT_INDEX", " "),
    ("extra-index-url", "UV_INDEX", " "),
    ("find-links", "UV_FIND_LINKS", ","),
    ("trusted-host", "UV_INSECURE_HOST", " "),
    ("cert", "SSL_CERT_FILE", " "),
    ("proxy", "ALL_PROXY", " "),
)


def chosen_for_pip() -> tuple[list[str], dict[str, str]]:
    """Options and variables that send uv where pip would go, unless the user chose a registry for uv."""
    if any(map(os.environ.get, _UV_REGISTRY)) or any("index" in _text(file) for file in _files("uv", "uv.toml")):
        return [], {}
    settings = _pip_settings()
    env = {variable: gap.join(settings[name].split()) for name, variable, gap in _TRANSLATIONS if settings.get(name)}
    no_index = settings.get("no-index", "").lower() in ("1", "true", "yes", "on")
    return ["--no-index"] if no_index else [], env


def _pip_settings() -> dict[str, str]:
    name = "pip.ini" if os.name == "nt" else "pip.conf"
    files = [Path("/etc", name), Path("~/.pip", name).expanduser(), *_files("pip", name)]
    parser = configparser.RawConfigParser(strict=False)
    for file in (*files, Path(os.environ.get("PIP_CONFIG_FILE", os.devnull))):
        try:
            parser.read_string(_text(file))
        except configparser.Error as error:  # Falling back to the public registry could fetch a stranger's package.
            raise InputError(f"pip's settings in {file} cannot be read") from error
    pairs = [pair for section in ("global", "install") if section in parser for pair in parser.items(section)]
    pairs += [(key.removeprefix("PIP_").lower(), value) for key, value in os.environ.items() if key.startswith("PIP_")]
    return {key.replace("_", "-"): value for key, value in pairs}


def _files(tool: str, name: str) -> list[Path]:
    """A tool's settings files, the system's before the user's."""
    folders = platformdirs.PlatformDirs(tool, appauthor=False, roaming=True)
    dotted = Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config", tool).expanduser()
    return [
        folder / name for folder in (Path("/etc", tool), folders.site_config_path, dotted, folders.user_config_path)
    ]


def _text(file: Path) -> str:
    with suppress(OSError):
        return file.read_text(encoding="utf-8-sig", errors="replace")
    return ""
