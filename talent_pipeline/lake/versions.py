"""Digests that tell whether data or code has changed."""

import hashlib
import json
import os
import re
import time
from functools import cache, lru_cache
from pathlib import Path

HASHED_BYTES = 64 * 2**20  # larger files are told apart by size and change time, which costs no pass over them
PACKAGE = Path(__file__).parents[1]
# Every package reads others' settings and tables, whose effects show in the settings' and tables' own versions.
IMPORT = re.compile(rb"from talent_pipeline\.(\w+)\b(?!\.settings|\.tables| import tables)")
WIRING = {"assets", "catalog", "settings"}


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def files_version(root: Path, files: list[Path]) -> str:
    return digest([(file.relative_to(root).as_posix(), identity(file, file.stat())) for file in files])


def identity(file: Path, status: os.stat_result) -> object:
    marks = status.st_size, status.st_mtime_ns, status.st_ctime_ns
    if status.st_size > HASHED_BYTES:
        return marks
    settled = time.time() - status.st_ctime > 2  # until the file system's clock has ticked, it may change unmarked
    return (content if settled else content.__wrapped__)(file, marks)


@lru_cache(maxsize=2**17)
def content(file: Path, marks: tuple[int, int, int]) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


@cache
def code_version(module: str) -> str:
    """A digest of a module, such as `assets/forecast.py`, and of each package that it imports, however indirectly."""
    texts, packages = [(PACKAGE / module).read_bytes()], set(WIRING)
    for text in texts:
        for package in sorted({name.decode() for name in IMPORT.findall(text)} - packages):
            packages.add(package)
            texts.append(source(package))
    return hashlib.sha256(b"".join(texts)).hexdigest()[:12]


@cache
def source(package: str) -> bytes:
    files = [*PACKAGE.glob(f"{package}.py"), *sorted((PACKAGE / package).rglob("*.*"))]
    return b"".join(file.read_bytes() for file in files if file.suffix != ".pyc")
