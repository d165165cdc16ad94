"""File names: the one a person sees, and the one that is safe on any disk."""

import unicodedata
from collections.abc import Iterable
from pathlib import PurePosixPath

from pathvalidate import sanitize_filename

LONGEST_NAME = 255
LONGEST_DISK_NAME_BYTES = 180
LONGEST_SUFFIX = 16
# These reverse the text after them, which can disguise a file's type.
DIRECTION_MARKS = set("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")


def display_name(given: str) -> str:
    """The name as given, less any folders and control characters."""
    last_part = given.replace("\\", "/").rstrip("/").rpartition("/")[2]
    name = "".join(
        character
        for character in unicodedata.normalize("NFC", last_part)
        if unicodedata.category(character) not in ("Cc", "Cs", "Zl", "Zp") and character not in DIRECTION_MARKS
    ).strip()
    if not name.strip("."):
        return "file"
    stem, suffix = _split(name)
    return stem[: LONGEST_NAME - len(suffix)] + suffix


def disk_names(names: Iterable[str]) -> list[str]:
    """Names for files that share a folder: legal on Windows, macOS and Linux, and all different."""
    taken: dict[str, str] = {}
    for name in names:
        stem, suffix = _split(sanitize_filename(display_name(name), "_", max_len=1024) or "file")
        stem = stem.encode()[:LONGEST_DISK_NAME_BYTES].decode(errors="ignore")
        candidate, copy = stem + suffix, 1
        while candidate.casefold() in taken:
            copy += 1
            candidate = f"{stem} ({copy}){suffix}"
        taken[candidate.casefold()] = candidate
    return list(taken.values())


def _split(name: str) -> tuple[str, str]:
    suffix = PurePosixPath(name).suffix
    return (name.removesuffix(suffix), suffix) if len(suffix) <= LONGEST_SUFFIX else (name, "")
