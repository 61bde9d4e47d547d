"""The names that Go itself provides, and the name under which an import is known."""

import re

_BUILTINS = """
    any bool byte comparable complex64 complex128 error float32 float64 int int8 int16 int32 int64 rune string uint
    uint8 uint16 uint32 uint64 uintptr true false iota nil append cap clear close complex copy delete imag len make max
    min new panic print println real recover _
"""
# Those that people's fragments use without showing the import. Of two with one name, the commoner.
_USUAL_PACKAGES = """
    archive/tar archive/zip bufio bytes cmp compress/gzip context crypto/md5 crypto/sha1 crypto/sha256 crypto/tls
    database/sql embed encoding encoding/base64 encoding/binary encoding/csv encoding/gob encoding/hex encoding/json
    encoding/xml errors flag fmt hash image io io/fs io/ioutil iter log log/slog maps math math/big math/rand net
    net/http net/http/httptest net/netip net/url os os/exec os/signal path path/filepath reflect regexp runtime slices
    sort strconv strings sync sync/atomic syscall testing text/tabwriter text/template time unicode unicode/utf8 unsafe
"""
BUILTINS = frozenset(_BUILTINS.split())
STANDARD = {path.rpartition("/")[2]: path for path in _USUAL_PACKAGES.split()}
# Methods of the standard library's commonest interfaces and types.
EVERYDAY = frozenset({"String", "Error", "Read", "Write", "Close", "Len", "Lock", "Unlock", "Done", "Wait", "Run"})


def is_standard(path: str) -> bool:
    return "." not in path.partition("/")[0]


def is_inside(path: str, module: str) -> bool:
    """Another major version, as `shop/v2` is to `shop`, is another module."""
    return bool(re.fullmatch(rf"{re.escape(module)}(?!/v\d+(?:/|$))(?:/.*)?", path))


def is_namesake(path: str, module: str) -> bool:
    """Whether it would be inside the module, but for its major version or its letter case."""
    one, other = (re.sub(r"[/.]v\d+(?=/|$)", "", each.lower()) for each in (path, module))
    return is_inside(one, other) and not is_inside(path, module)


def usual_name(path: str) -> str:
    """By convention: `chi` for `go-chi/chi/v5`, `yaml` for `yaml.v3`, `humanize` for `go-humanize`."""
    last = re.sub(r"[/.]v\d+$", "", path).rpartition("/")[2]
    return re.sub(r"^go[-.]|[-.]go$|\W", "", last).lower()
