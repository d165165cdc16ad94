"""Accounts, and the roles granted to them."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.contrib.auth.models import Group, Permission
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db.models import Model

from shadow_tasks import audit, limits
from shadow_tasks.accounts import access
from shadow_tasks.audit import Action
from shadow_tasks.db.writing import writing
from shadow_tasks.errors import Conflict, Invalid
from shadow_tasks.models import Account, AccountKind, Grant, Role

TRIAGE_GROUP = "Triage"


@dataclass(frozen=True)
class RoleGrant:
    role: str
    project: str = ""
    can_review: bool = False


def validate(instance: Model) -> None:
    try:
        instance.full_clean()
    except ValidationError as error:
        problems = [
            problem if field == "__all__" else f"{field}: {problem}"
            for field, messages in error.message_dict.items()
            for problem in messages
        ]
        raise Invalid(" ".join(problems)) from None


def set_new_password(account: Account, password: str) -> None:
    """Hashing takes a quarter of a second, so call this before `writing()`."""
    limits.check_text(password, "The password")
    if len(password) > limits.PASSWORD_CHARACTERS:
        raise Invalid(f"A password may have at most {limits.PASSWORD_CHARACTERS} characters.")
    try:
        validate_password(password, account)
    except ValidationError as error:
        raise Invalid(" ".join(error.messages), "weak_password") from None
    account.set_password(password)


def new_account(username: str, password: str | None, **fields: object) -> Account:
    """An unsaved account. Without a password it signs in by API token only."""
    limits.check_text(username, "The username")
    account = Account(username=Account.normalize_username(username).strip(), **fields)
    if password is None:
        account.set_unusable_password()
    else:
        set_new_password(account, password)
    return account


def save_new_account(account: Account, grants: Iterable[RoleGrant], actor: Account | None) -> None:
    """Inside `writing()`, once the caller has checked its right to."""
    if Account.objects.filter(username__iexact=account.username).exists():
        raise Conflict(f"The username {account.username} is taken.", "username_taken")
    validate(account)
    account.save()
    if account.is_staff and not account.is_superuser:
        account.groups.add(triage_group())
    audit.record(
        Action.ACCOUNT_CREATED,
        actor,
        account=account.id,
        kind=account.kind,
        staff=account.is_staff,
        admin=account.is_superuser,
        can_create_tasks=account.can_create_tasks,
    )
    for grant in grants:
        save_grant(account, grant, actor)


def create_account(
    *,
    actor: Account | None,
    username: str,
    password: str | None,
    display_name: str = "",
    email: str = "",
    machine: bool = False,
    staff: bool = False,
    admin: bool = False,
    can_create_tasks: bool = False,
    grants: Iterable[RoleGrant] = (),
) -> Account:
    if actor:
        access.require_admin(actor)
    account = new_account(
        username,
        password,
        display_name=display_name,
        email=email,
        kind=(AccountKind.MACHINE if machine else AccountKind.PERSON).value,
        is_staff=staff or admin,
        is_superuser=admin,
        can_create_tasks=can_create_tasks,
    )
    with writing():
        save_new_account(account, grants, actor)
    return account


def triage_group() -> Group:
    group, _ = Group.objects.get_or_create(name=TRIAGE_GROUP)
    group.permissions.add(Permission.objects.get(content_type__app_label="shadow_tasks", codename="triage_task"))
    return group


def ensure_role(name: str) -> Role:
    limits.check_text(name, "The role")
    role = Role.objects.filter(name=name.strip()).first()
    if role is None:
        role = Role(name=name.strip())
        validate(role)
        role.save()
    return role


def save_grant(account: Account, wanted: RoleGrant, actor: Account | None) -> Grant:
    if wanted.can_review and account.is_machine:
        raise Invalid("Only a person can be a reviewer.")
    place = {"account": account, "role": ensure_role(wanted.role), "project": wanted.project.strip()}
    grant = Grant.objects.filter(**place).first() or Grant(**place)
    grant.can_review = wanted.can_review
    validate(grant)
    grant.save()
    audit.record(
        Action.GRANTED,
        actor,
        account=account.id,
        role=grant.role_id,
        project=grant.project,
        can_review=grant.can_review,
    )
    return grant
