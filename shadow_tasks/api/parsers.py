"""Request bodies. Text that is not UTF-8 is refused, where Django would quietly replace its characters."""

import email.policy
from collections.abc import Mapping
from typing import IO, Any
from urllib.parse import parse_qsl

import orjson
import python_multipart
from django.conf import settings
from django.utils.datastructures import MultiValueDict
from python_multipart.multipart import Field, File, parse_options_header
from rest_framework.parsers import BaseParser

from artifacts.uploads import TooManyFiles, Upload
from shadow_tasks import limits
from shadow_tasks.errors import Invalid, TooLarge

NOT_UTF8 = "The form's text or a file name is not UTF-8. Send it with the UTF-8 encoding."
TOO_MANY_FIELDS = f"A form may have at most {limits.FORM_FIELDS} fields."
TOO_MUCH_TEXT = f"The request is over the limit of {limits.TEXT_BYTES // limits.MB} MB of text."


def _read_fields(stream: IO[bytes]) -> bytes:
    body = stream.read(limits.FIELDS_BYTES + 1)
    if len(body) > limits.FIELDS_BYTES:
        raise TooLarge(TOO_MUCH_TEXT)
    return body


class JsonParser(BaseParser):
    media_type = "application/json"

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        try:
            return orjson.loads(_read_fields(stream).removeprefix(b"\xef\xbb\xbf"))
        except orjson.JSONDecodeError as error:
            raise Invalid(f"The body is not valid UTF-8 JSON: {error}.", "bad_json") from None


class FormParser(BaseParser):
    media_type = "application/x-www-form-urlencoded"

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        form: MultiValueDict[str, str] = MultiValueDict()
        try:
            pairs = parse_qsl(_read_fields(stream).decode(), True, errors="strict", max_num_fields=limits.FORM_FIELDS)
        except UnicodeDecodeError:
            raise Invalid(NOT_UTF8, "bad_encoding") from None
        except ValueError:
            raise Invalid(TOO_MANY_FIELDS) from None
        for name, value in pairs:
            form.appendlist(name, value.removeprefix("\ufeff"))
        return form


class MultipartParser(BaseParser):
    """Django's own drops a file named `..`, refuses a long name, and strips the joiners from emoji."""

    media_type = "multipart/form-data"

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        form = _MultipartForm()
        try:
            parser = python_multipart.FormParser(
                self.media_type,
                form.add_field,
                form.add_file,
                form.end,
                boundary=parse_options_header(media_type)[1].get(b"boundary"),
                config={"MAX_HEADER_SIZE": 64 * 1024},
            )
            while chunk := stream.read(256 * 1024):
                parser.write(chunk)
        except UnicodeDecodeError:
            raise Invalid(NOT_UTF8, "bad_encoding") from None
        except ValueError as error:
            raise Invalid(f"The multipart body cannot be read: {error}", "bad_multipart") from None
        if not form.ended:
            raise Invalid("The multipart body was cut off before its end.", "bad_multipart")
        return form.values


class _MultipartForm:
    def __init__(self) -> None:
        self.values: MultiValueDict[str, str | Upload] = MultiValueDict()
        self.text_bytes = self.fields = self.files = 0
        self.ended = False

    def add_field(self, field: Field) -> None:
        self.fields += 1
        if self.fields > limits.FORM_FIELDS:
            raise Invalid(TOO_MANY_FIELDS)
        self.text_bytes += len(field.value or b"")
        if self.text_bytes > limits.FIELDS_BYTES:
            raise TooLarge(TOO_MUCH_TEXT)
        self.values.appendlist((field.field_name or b"").decode(), (field.value or b"").decode("utf-8-sig"))

    def add_file(self, file: File) -> None:
        if not file.file_name and not file.size:  # What a browser sends for a file box left empty.
            return
        self.files += 1
        if self.files > settings.SHADOW_MAX_FILES_PER_SUBMISSION:
            raise Invalid(str(TooManyFiles()), "too_many_files")
        # Browsers write a quotation mark in a name as %22. PowerShell and .NET write names as mail headers do.
        name = (file.file_name or b"").decode().replace("%22", '"')
        if name.startswith("=?"):
            name = str(email.policy.default.header_factory("name", name))
        self.values.appendlist((file.field_name or b"").decode(), Upload(name, file.file_object))

    def end(self) -> None:
        self.ended = True
