"""Putting notices into the outbox."""

import base64

import orjson
from cryptography.fernet import Fernet
from django.conf import settings
from django.utils.crypto import salted_hmac

from shadow_tasks.models.notices import Channel, Notice, Topic
from shadow_tasks.text import sha256


def queue_email(*, to: str, subject: str, body: str) -> None:
    """Inside `writing()`. For mail that holds a secret link. Does nothing unless mail is configured."""
    if settings.EMAIL_CONFIGURED:
        Notice.objects.create(
            channel=Channel.EMAIL,
            topic=Topic.ACCOUNT,
            address=to,
            lane=sha256(to.lower()),
            sealed=_cipher().encrypt(orjson.dumps([subject, body])).decode(),
        )


def unseal(notice: Notice) -> tuple[str, str]:
    """The subject and the body."""
    subject, body = orjson.loads(_cipher().decrypt(notice.sealed))
    return subject, body


def _cipher() -> Fernet:
    """The key is not in the database, so a copy of that gives away no link."""
    return Fernet(base64.urlsafe_b64encode(salted_hmac("sealed-mail", "", algorithm="sha256").digest()))
