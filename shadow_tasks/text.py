"""Small facts about text that several actions need."""

import hashlib
import unicodedata
from collections.abc import Iterable, Mapping

INVISIBLE = {"Cc", "Cf", "Cs", "Mn", "Zl", "Zp", "Zs"}
# Letters and symbols that draw nothing.
FILLERS = "\u115f\u1160\u2800\u3164\uffa0"


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def is_blank(text: str) -> bool:
    """True if a reader would see nothing: only spaces, line ends and invisible marks."""
    return all(unicodedata.category(character) in INVISIBLE or character in FILLERS for character in text)


def storable(text: str) -> str:
    """Text that cannot be refused, such as a model's, without what a database cannot hold."""
    return text.encode(errors="replace").decode().replace("\0", "\ufffd")


def storable_all(records: Iterable[Mapping[str, str]]) -> list[dict[str, str]]:
    return [{name: storable(value) for name, value in record.items()} for record in records]
