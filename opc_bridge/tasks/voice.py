"""Keeps anyone else's text from passing as a notice of the bridge."""

import re

_GAP = r"[\W_]{0,8}"
_OUR_VOICE = re.compile(rf"[\[【［(]{_GAP}open{_GAP}opc{_GAP}shadow[^\w\]】］)]{{0,8}}[\]】］)]", re.IGNORECASE)
COPIED = "[Copied text, not a notice from OpenOPC Shadow]"


def disown(text: str) -> str:
    return _OUR_VOICE.sub(COPIED, text)
