from pathlib import Path


def write_atomically(target: Path, data: bytes) -> None:
    partial = target.with_name(target.name + ".tmp")
    partial.write_bytes(data)
    partial.replace(target)
