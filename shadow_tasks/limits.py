"""Limits on input, each set well above real use."""

from django.conf import settings

from artifacts.uploads import MB
from shadow_tasks.errors import Invalid, TooLarge

TEXT_BYTES = 4 * MB
NOTE_CHARACTERS = 20_000
TITLE_CHARACTERS = 500
NAME_CHARACTERS = 200
PASSWORD_CHARACTERS = 1024
DELEGATIONS = 50
ANONYMOUS_BODY_BYTES = MB
# JSON and form encoding can make text three times as long.
FIELDS_BYTES = 3 * TEXT_BYTES + MB
FORM_FIELDS = 200
SOCKET_MESSAGE_BYTES = 16 * 1024


def largest_body() -> int:
    return max(settings.SHADOW_MAX_TOTAL_UPLOAD_SIZE_MB * MB + TEXT_BYTES + MB, FIELDS_BYTES)


def describe_submission() -> str:
    return (
        f"A submission may hold {settings.SHADOW_MAX_TOTAL_UPLOAD_SIZE_MB} MB of files "
        f"and {TEXT_BYTES // MB} MB of text."
    )


def check_text(text: str, what: str) -> None:
    try:
        size = len(text.encode())
    except UnicodeEncodeError:
        raise Invalid(f"{what} holds half of a character (a lone surrogate).") from None
    if size > TEXT_BYTES:
        raise TooLarge(f"{what} is over the limit of {TEXT_BYTES // MB} MB of text.")
    if "\0" in text:
        raise Invalid(f"{what} holds a NUL character. If it came from a file, save that as UTF-8.")
