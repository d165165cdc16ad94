"""Signing in and out, and API tokens."""

from datetime import timedelta

from django.contrib.auth.hashers import make_password
from django.utils import timezone
from django.utils.crypto import salted_hmac

from shadow_tasks import audit
from shadow_tasks.accounts import access
from shadow_tasks.accounts.tokens import API_TOKEN_PREFIX, new_secret
from shadow_tasks.audit import Action
from shadow_tasks.db.writing import writing
from shadow_tasks.errors import Conflict, NotSignedIn, Throttled
from shadow_tasks.models import Account, ApiToken, SignIn, SignInFailure
from shadow_tasks.text import sha256

SIGN_IN_LASTS = timedelta(days=30)
FAILURES_COUNT_FOR = timedelta(minutes=5)
FAILURES_PER_NAME = 10
FAILURES_PER_ADDRESS = 50


def check_password(*, username: str, password: str, address: str) -> Account:
    """For a sign-in, which this records."""
    account = confirm_password(username=username, password=password, address=address)
    with writing():
        audit.record(Action.SIGNED_IN, account)
    return account


def confirm_password(*, username: str, password: str, address: str) -> Account:
    """The limits count for each address, so that a stranger's guesses cannot lock the owner out."""
    # Keyed, because people sometimes type their password as the name.
    name = salted_hmac("sign-in", Account.normalize_username(username).strip().lower(), algorithm="sha256").hexdigest()
    recent = SignInFailure.objects.filter(address=address, created_at__gt=timezone.now() - FAILURES_COUNT_FOR)
    names = list(recent.values_list("username_digest", flat=True))
    if len(names) >= FAILURES_PER_ADDRESS or names.count(name) >= FAILURES_PER_NAME:
        raise Throttled(f"Too many failed sign-ins. Wait {FAILURES_COUNT_FOR.seconds // 60} minutes.")

    try:
        account = Account.objects.get_by_natural_key(username)
    except Account.DoesNotExist:
        account = None
        make_password(password)  # An unknown name takes as long as a wrong password.
    if account and account.check_password(password) and account.is_active:
        return account
    with writing():
        SignInFailure.objects.create(username_digest=name, address=address)
        audit.record(Action.SIGN_IN_FAILED, account=account and account.id)
    raise NotSignedIn("The username or password is wrong.", "bad_credentials")


def sign_in(*, username: str, password: str, address: str) -> SignIn:
    account = check_password(username=username, password=password, address=address)
    with writing():
        return SignIn.objects.create(account=account, expires_at=timezone.now() + SIGN_IN_LASTS)


def sign_out(*, actor: Account, sign_in_id: str) -> None:
    with writing():
        if SignIn.objects.filter(id=sign_in_id, account=actor).delete()[0]:
            audit.record(Action.SIGNED_OUT, actor, account=actor.id)


def sign_out_of_console(*, actor: Account) -> None:
    """The console's sign-in is a Django session, which its own view ends."""
    with writing():
        audit.record(Action.SIGNED_OUT, actor, account=actor.id)


def issue_api_token(*, actor: Account | None, account: Account, name: str = "") -> str:
    """Returns the token, which is shown once and never stored."""
    if actor:
        access.require_admin(actor)
    secret = API_TOKEN_PREFIX + new_secret()
    with writing():
        if not Account.objects.filter(id=account.id, is_active=True).exists():
            raise Conflict(f"{account} is deactivated.", "wrong_state")
        token = ApiToken.objects.create(account=account, name=name, prefix=secret[:10], digest=sha256(secret))
        audit.record(Action.TOKEN_ISSUED, actor, account=account.id, token=token.id)
    return secret


def revoke_api_token(*, actor: Account | None, token: ApiToken) -> None:
    if actor:
        access.require_admin(actor)
    with writing():
        if ApiToken.objects.filter(id=token.id, revoked_at=None).update(revoked_at=timezone.now()):
            audit.record(Action.TOKEN_REVOKED, actor, account=token.account_id, token=token.id)


def forget_expired() -> None:
    with writing():
        SignIn.objects.filter(expires_at__lt=timezone.now()).delete()
        SignInFailure.objects.filter(created_at__lt=timezone.now() - FAILURES_COUNT_FOR).delete()
