"""Truths, rules and reports are files on this machine, and travel with a request."""

import hashlib
import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from uuid import uuid4

from .errors import CowproxyError
from .types import Verdict


@dataclass(frozen=True)
class File:
    """A file's text, and what errors call it."""

    name: str
    text: str


StrPath = str | os.PathLike[str]
Source = StrPath | File
Sources = Source | Sequence[Source]
Rules = Source | Mapping[str, Any] | Sequence[Source | Mapping[str, Any]]


def listed(given: object) -> list[Any]:
    """For an argument that is one value, several, or None."""
    if given is None:
        return []
    return list(given) if isinstance(given, Sequence) and not isinstance(given, str) else [given]


def read(source: Source | Mapping[str, Any], directory: Path = Path()) -> File:
    if isinstance(source, File):
        return source
    if isinstance(source, Mapping):
        return File("rules", json.dumps(dict(source), ensure_ascii=False))
    path = directory / source
    try:
        return File(str(path), path.read_text("utf-8-sig"))
    except (OSError, UnicodeError) as error:
        remedy = "Give the path of a readable UTF-8 file."
        raise CowproxyError("invalid", f"cannot read {path}: {error}", remedy) from None


def read_all(sources: Rules | None, directory: Path = Path()) -> list[File]:
    return [read(source, directory) for source in listed(sources)]


def learned_beside(truths: Sources | None, directory: Path = Path()) -> list[File]:
    """What `cowproxy record` has left beside the truths."""
    stems = [os.fspath(truth).removesuffix(".json") for truth in listed(truths) if not isinstance(truth, File)]
    paths = [directory / f"{stem}.learned.yaml" for stem in stems]
    return [read(path) for path in paths if path.exists()]


def save(path: StrPath, text: str) -> None:
    """An interruption leaves the old file or the new one, never a part."""
    part = Path(f"{os.fspath(path)}.{uuid4().hex[:8]}.part")
    try:
        part.parent.mkdir(parents=True, exist_ok=True)
        part.write_text(text, "utf-8", newline="\n")
        part.replace(path)
    except OSError as error:
        raise CowproxyError("invalid", f"cannot write {path}: {error}", "Choose a place where you may write.") from None


def explain_with_report(verdict: Verdict, directory: Path, title: str) -> str:
    """A verdict's explanation, and the path at which its page has been saved."""
    readable = re.sub(r"[^A-Za-z0-9_]+", "-", title)[-80:].strip("-")
    path = directory.absolute() / f"{readable}-{hashlib.sha256(title.encode()).hexdigest()[:8]}.html"
    save(path, verdict["report"])
    # A report shows rows of production's.
    if not (directory / ".gitignore").exists():
        save(directory / ".gitignore", "*.html\n.gitignore\n")
    return f"{verdict['explanation']}\nReport: {path}"
