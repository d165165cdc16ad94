"""Small facts about text that several actions need."""

import hashlib


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def is_blank(text: str) -> bool:
    """True if a reader would see nothing: only spaces, line ends and invisible marks."""
    return not any(character.isprintable() and not character.isspace() for character in text)


def storable(text: str) -> str:
    """Text that cannot be refused, such as a model's, without what a database cannot hold."""
    return text.encode(errors="replace").decode().replace("\0", "\ufffd")
