"""The addresses of the pages of a library's documentation site. Nothing is fetched, so each rests on evidence."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from docagent.languages.api import Manifest
from docagent.languages.layout import is_history

_ADDRESS = re.compile(r"https?://[\w.-]+(?:/[\w./~%+-]*[\w/])?")
_NOT_A_DOCS_SITE = re.compile(r"//(?:[\w-]+\.)*(?:github(?:usercontent)?\.com|gitlab\.com|pypi\.org|npmjs\.com)")
_NOT_A_PAGE = re.compile(r"\.(?:png|jpe?g|gif|svg|ico|webp|mp4|css|js|zip|gz)$|/(?:badge|contributing)\b", re.I)
_PAGE = re.compile(
    r"((?:[^/]+/)?(?:docs?|documentation)/(?:source/|src/|build/|en/|docs/)*)([^_.].*)\.(?:mdx?|rst|txt)"
)
_OWN_ADDRESS = re.compile(r"\A---\n(?:.+\n)*?(?:slug|id|permalink):")
_IN_NAVIGATION = re.compile(r"""(?m)^ *- (?:.*: )?["']?(\w[\w./-]*)\.md["']?$""")
_NUMBERED = re.compile(r"(?:^|/)\d+[-_]")  # Some generators drop the number, and some keep it.


def doc_addresses(
    manifest: Manifest, pages: Sequence[str], read: Callable[[str], str], texts: Iterable[str]
) -> list[str]:
    """Those of `pages`, and then the others that `texts` give on the project's own site."""
    sites = {url.split("/")[2] for label, url in manifest.links.items() if "doc" in label.lower() and "//" in url}
    name = re.sub(r"\W", "", manifest.name.rpartition("/")[2].lower())
    homes = {url.split("/")[2] for label, url in manifest.links.items() if "home" in label.lower() and "//" in url}
    cited = [
        url
        for text in (*manifest.links.values(), *texts)
        for url in _ADDRESS.findall(text)
        if not (_NOT_A_DOCS_SITE.search(url) or _NOT_A_PAGE.search(url) or is_history(url))
    ]
    hosts = {url.split("/")[2] for url in cited}
    own = hosts & sites or {host for host in hosts if host in homes or name in host.replace("-", "").split(".")}
    cited = [url for url in cited if url.split("/")[2] in own]
    names = {page: found[2] for page in pages if (found := _PAGE.fullmatch(page))}
    mkdocs = read("mkdocs.yml") or read("mkdocs.yaml")
    pattern = _cited_pattern(cited, names.values(), manifest.version) or _mkdocs_pattern(mkdocs)
    # A site's navigation also lists the pages that its build makes.
    names |= {name: name for name in _IN_NAVIGATION.findall(mkdocs) if name not in names.values()}
    made = [
        _address(*pattern, name)
        for page, name in names.items()
        if pattern and not _NUMBERED.search(name) and not (".md" in page and _OWN_ADDRESS.match(read(page)))
    ]
    return list(dict.fromkeys([*made, *(url for url, _ in Counter(cited).most_common())]))


def _cited_pattern(cited: list[str], names: Iterable[str], version: str) -> tuple[str, str] | None:
    """What stands before and after a page's name, in the addresses that the authors wrote for their own pages."""
    known = set(names)
    votes: Counter[tuple[str, str]] = Counter()
    for url in dict.fromkeys(cited):
        ending = next(ending for ending in (".html", "/", "") if url.endswith(ending))
        parts = url.removesuffix(ending).split("/")
        start = next((at for at in range(3, len(parts)) if "/".join(parts[at:]) in known), None)
        numbers = re.sub(r"\D", "", "".join(parts[3:start]))  # An older version's site lacks today's pages.
        if start and version.replace(".", "").startswith(numbers):
            votes["/".join(parts[:start]) + "/", ending] += 1
    return max(votes, key=votes.__getitem__, default=None)


def _mkdocs_pattern(settings: str) -> tuple[str, str] | None:
    site = re.search(rf"""^site_url: *["']?({_ADDRESS.pattern})""", settings, re.M)
    if not site or re.search(r"provider: *mike|readthedocs\.\w+/?$", settings, re.M):  # These add a version.
        return None
    return site[1].rstrip("/") + "/", ".html" if re.search(
        r"^use_directory_urls: *false", settings, re.M | re.I
    ) else "/"


def _address(site: str, ending: str, name: str) -> str:
    folder, _, last = name.rpartition("/")
    if last.lower() in ("index", "readme"):
        return f"{site}{folder}/" if folder else site
    return site + name + ending
