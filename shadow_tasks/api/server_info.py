from dataclasses import dataclass

from django.conf import settings
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from shadow_tasks import limits
from shadow_tasks.api.base import PublicView, Shape


@dataclass(slots=True)
class Limits(Shape):
    files: int
    file_bytes: int
    total_file_bytes: int
    text_bytes: int
    note_characters: int
    title_characters: int
    delegations: int


@dataclass(slots=True)
class ServerInfo(Shape):
    demo: bool
    sends_email: bool
    limits: Limits


class Server(PublicView):
    @extend_schema(responses=ServerInfo)
    def get(self, request: Request) -> Response:
        """What a client should know before it sends anything."""
        stated = Limits(
            files=settings.SHADOW_MAX_FILES_PER_SUBMISSION,
            file_bytes=settings.SHADOW_MAX_FILE_SIZE_MB * limits.MB,
            total_file_bytes=settings.SHADOW_MAX_TOTAL_UPLOAD_SIZE_MB * limits.MB,
            text_bytes=limits.TEXT_BYTES,
            note_characters=limits.NOTE_CHARACTERS,
            title_characters=limits.TITLE_CHARACTERS,
            delegations=limits.DELEGATIONS,
        )
        return Response(ServerInfo(settings.SHADOW_DEMO, settings.EMAIL_CONFIGURED, stated))
