"""Image files: what one shows apart from its metadata, and an SVG that cannot run anything."""

import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from xml.etree import ElementTree

_SIGNATURES = {
    ".png": b"\x89PNG\r\n\x1a\n",
    ".jpg": b"\xff\xd8",
    ".jpeg": b"\xff\xd8",
    ".gif": b"GIF8",
    ".webp": b"RIFF",
}
_MOST_PIXEL_BYTES = 200_000_000
_SVG = "{http://www.w3.org/2000/svg}"
# Animations can set any attribute, a link's included.
_NEVER_KEPT = {"script", "foreignobject", "metadata", "animate", "set", "handler", "listener"}
_SAFE_LINK = re.compile(r"#|data:image/(?:png|jpe?g|gif|webp)[;,]")

ElementTree.register_namespace("", _SVG[1:-1])
ElementTree.register_namespace("xlink", "http://www.w3.org/1999/xlink")


def safe(data: bytes, suffix: str) -> bytes | None:
    """What may go beside a page. None if it is not the image that its name says."""
    if suffix != ".svg":
        return data if data.startswith(_SIGNATURES.get(suffix, b"\0")) else None
    with suppress(ElementTree.ParseError, ValueError, LookupError, RecursionError):
        root = ElementTree.fromstring(data)
        if root.tag == f"{_SVG}svg":
            _disarm(root)
            return bytes(ElementTree.tostring(root, "utf-8")) + b"\n"
    return None


def look(data: bytes, suffix: str) -> bytes:
    """Equal for two files that show the same."""
    with suppress(struct.error, zlib.error):
        if suffix == ".png":
            chunks = list(_png_chunks(data))
            pixels = b"".join(body for kind, body in chunks if kind in (b"IDAT", b"fdAT"))
            header = b"".join(body for kind, body in chunks if kind in (b"IHDR", b"PLTE", b"tRNS"))
            return header + zlib.decompressobj().decompress(pixels, _MOST_PIXEL_BYTES)
        if suffix in (".jpg", ".jpeg"):
            return _without_notes(data)
    if suffix == ".svg":  # Programs make up new ids on each run.
        data = safe(data, suffix) or data
        for number, name in enumerate(sorted(re.findall(rb' id="([^"]+)"', data), key=data.index)):
            data = re.sub(rb'(?<=["#])' + re.escape(name) + rb"(?![\w-])", b"id%d" % number, data)
    return data


def _disarm(element: ElementTree.Element) -> None:
    for name, value in list(element.attrib.items()):
        local = name.rpartition("}")[2].lower()
        if local.startswith("on") or local == "base" or (local == "href" and not _SAFE_LINK.match(value)):
            del element.attrib[name]
    for child in list(element):
        if child.tag.startswith(_SVG) and child.tag.removeprefix(_SVG).lower() not in _NEVER_KEPT:
            _disarm(child)
        else:
            element.remove(child)


def _png_chunks(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    at = len(_SIGNATURES[".png"])
    while at < len(data):
        length, kind = struct.unpack_from(">I4s", data, at)
        yield kind, data[at + 8 : at + 8 + length]
        at += length + 12


def _without_notes(jpeg: bytes) -> bytes:
    """Application data and comments come first, each with its length."""
    at = 2
    while jpeg[at : at + 1] == b"\xff" and (0xE0 <= jpeg[at + 1] <= 0xEF or jpeg[at + 1] == 0xFE):
        at += 2 + struct.unpack_from(">H", jpeg, at + 2)[0]
    return jpeg[at:]
