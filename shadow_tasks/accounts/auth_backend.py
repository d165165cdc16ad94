from typing import Any

from django.contrib.auth.backends import ModelBackend
from django.core.exceptions import ValidationError
from django.http import HttpRequest

from shadow_tasks.accounts.sessions import check_password
from shadow_tasks.errors import NotSignedIn, Throttled
from shadow_tasks.models import Account


class PasswordBackend(ModelBackend):
    """The admin's sign-in, throttled and audited by the same action as the API's."""

    def authenticate(
        self, request: HttpRequest | None, username: str | None = None, password: str | None = None, **kwargs: Any
    ) -> Account | None:
        try:
            address = request.META["REMOTE_ADDR"] if request else ""
            return check_password(username=username or "", password=password or "", address=address)
        except NotSignedIn:
            return None
        except Throttled as error:
            raise ValidationError(error.detail, error.code) from None
