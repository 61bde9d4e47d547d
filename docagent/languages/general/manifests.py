"""A name, a version and an install command from the manifest of a language that docagent does not parse."""

import re

from docagent.languages.api import Manifest
from docagent.languages.files import text_of
from docagent.languages.general.ecosystems import Ecosystem
from docagent.repo import Repo

_KEYS = {
    "name": "name|artifactId|PackageId|app",
    "version": "version|Version",
    "group": "groupId|group",
    "description": "summary|description|Description",
}
_FOREIGN_XML = re.compile(r"<(dependencies|dependencyManagement|build|developers|licenses|organization)>.*?</\1>", re.S)
_PARENT_XML = re.compile(r"<parent>.*?</parent>", re.S)
_SAFE_IN_A_COMMAND = re.compile(r"\w[\w./@~-]*")


def read_manifest(repo: Repo, ecosystem: Ecosystem) -> Manifest:
    file = manifest_file(repo, ecosystem)
    facts = _facts(file, text_of(repo, file)) if file else {}
    if facts is None:
        file, facts = "", {}
    if file.endswith((".gemspec", ".csproj")):
        facts.setdefault("name", file.rpartition(".")[0])
    usable = {key: value for key, value in facts.items() if _SAFE_IN_A_COMMAND.fullmatch(value)}
    name = usable.get("name", repo.root.name)
    complete = set(re.findall(r"{(\w+)}", ecosystem.install)) <= set(usable)
    return Manifest(
        name=name,
        file=file,
        version=usable.get("version", ""),
        description=" ".join(facts.get("description", "").split()),
        install=re.sub(r":[^:]*SNAPSHOT$", ":RELEASE", ecosystem.install.format(**usable)) if complete else "",
        runtime=ecosystem.title,
        source_roots=("",),
        modules=(re.sub(r"\W", "_", name.rpartition("/")[2]),),
    )


def manifest_file(repo: Repo, ecosystem: Ecosystem) -> str:
    return next((file for file in repo.files if file.endswith(ecosystem.manifests) and "/" not in file), "")


def _facts(file: str, text: str) -> dict[str, str] | None:
    """None for a manifest that only gathers other packages."""
    if text.lstrip().startswith("<"):
        if "<modules>" in text and "<packaging>pom<" in text:
            return None
        own = _FOREIGN_XML.sub("", text)
        tags = {key: rf"<(?:{names.removeprefix('name|')})>([^<$]+)<" for key, names in _KEYS.items()}
        return _search(own, **tags) | _search(_PARENT_XML.sub("", own), **tags)
    assignments = {key: rf"""\b(?:{names})"?\s*(?:=|:=?)\s*["']([^"'\n]+)""" for key, names in _KEYS.items()}
    return _search(text, name=r"""(?i)^project\(\s*["']?([\w-]+)""") | _search(text, **assignments)


def _search(text: str, **patterns: str) -> dict[str, str]:
    return {key: found[1].strip() for key, pattern in patterns.items() if (found := re.search(pattern, text, re.M))}
