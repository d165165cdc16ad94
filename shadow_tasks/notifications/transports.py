"""One attempt at handing a message over. Staff read the errors, so none quotes a URL or a receiver's reply."""

import asyncio
import smtplib
from typing import Any

import httpx
from django.core.mail import EmailMessage
from django.utils import timezone

from shadow_tasks import __version__

TIMEOUT_SECONDS = 15


class Undelivered(Exception):
    pass


def send_mail(to: str, subject: str, body: str) -> None:
    try:
        # The header keeps out-of-office replies away.
        EmailMessage(subject, body, to=[to], headers={"Auto-Submitted": "auto-generated"}).send()
    except smtplib.SMTPRecipientsRefused:
        raise Undelivered("The mail server refused the address.") from None
    except smtplib.SMTPAuthenticationError:
        raise Undelivered("The mail server refused the user name or password in SHADOW_EMAIL_URL.") from None
    except smtplib.SMTPResponseException as error:
        raise Undelivered(f"The mail server refused the message, with code {error.smtp_code}.") from None
    except OSError as error:
        raise Undelivered(f"Cannot use the mail server: {error}") from None


def chat_service(url: str) -> Any:
    """None unless Apprise understands the URL. This contacts nobody."""
    import apprise  # Slow to load, and most installations never need it.

    return apprise.Apprise.instantiate(url, asset=apprise.AppriseAsset(app_id="OpenOPC Shadow", async_mode=False))


def send_chat(url: str, body: str) -> None:
    import apprise

    client = apprise.Apprise()
    if not client.add(chat_service(url)):
        raise Undelivered("Apprise no longer understands this destination's URL.")
    if not client.notify(body, body_format=apprise.NotifyFormat.TEXT, timeout=TIMEOUT_SECONDS):
        raise Undelivered("The chat service refused the message or did not answer. The server's log has the reason.")


def send_webhook(url: str, secret: str, message_id: str, body: bytes) -> None:
    from standardwebhooks import Webhook

    now = timezone.now()
    headers = {
        "content-type": "application/json",
        "user-agent": f"openopc-shadow/{__version__}",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(secret).sign(message_id, now, body.decode()),
    }
    try:
        # One limit on the whole exchange, which a receiver cannot stretch by answering a byte at a time.
        status = asyncio.run(asyncio.wait_for(_post(url, headers, body), TIMEOUT_SECONDS))
    except asyncio.TimeoutError:
        raise Undelivered(f"The receiver did not answer within {TIMEOUT_SECONDS} seconds.") from None
    except httpx.HTTPError as error:
        raise Undelivered(f"Cannot reach the receiver ({type(error).__name__}).") from None
    if not httpx.codes.is_success(status):
        raise Undelivered(f"The receiver answered with status {status}.")


async def _post(url: str, headers: dict[str, str], body: bytes) -> int:
    """Follows no redirect, and never reads the reply's body."""
    async with (
        httpx.AsyncClient(timeout=None) as client,
        client.stream("POST", url, headers=headers, content=body) as response,
    ):
        return response.status_code
