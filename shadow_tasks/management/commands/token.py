from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from shadow_tasks.accounts import sessions
from shadow_tasks.errors import Refused
from shadow_tasks.models import Account, ApiToken
from shadow_tasks.text import storable

LONGEST_NAME = 100


class Command(BaseCommand):
    help = "Issue, list and revoke API tokens."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        verbs = parser.add_subparsers(dest="verb", required=True)
        issue = verbs.add_parser("issue", help="print a new token; it is never shown again")
        issue.add_argument("account")
        issue.add_argument("--name", default="", help="what the token is for")
        verbs.add_parser("list", help="show the tokens of one account, or of all").add_argument("account", nargs="?")
        verbs.add_parser("revoke", help="stop a token at once").add_argument(
            "token", help="its id or prefix, as listed"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            if options["verb"] == "issue":
                self.issue(find_account(options["account"]), " ".join(storable(options["name"]).split()))
            elif options["verb"] == "list":
                self.list(find_account(options["account"]) if options["account"] else None)
            else:
                self.revoke(storable(options["token"]).strip())
        except Refused as error:
            raise CommandError(error.detail) from None

    def issue(self, account: Account, name: str) -> None:
        if not account.is_active:
            raise CommandError(f"{account.username} is deactivated, so its token would not work.")
        if len(name) > LONGEST_NAME:
            raise CommandError(f"A token's name may have at most {LONGEST_NAME} characters.")
        self.stdout.write(sessions.issue_api_token(actor=None, account=account, name=name))

    def list(self, account: Account | None) -> None:
        tokens = (account.api_tokens if account else ApiToken.objects).select_related("account").order_by("created_at")
        for token in tokens:
            state = "revoked" if token.revoked_at else "active"
            columns = [token.id, token.prefix, f"{token.created_at:%Y-%m-%d}", f"{state:7}", token.account.username]
            self.stdout.write("  ".join([*columns, token.name]).rstrip())

    def revoke(self, given: str) -> None:
        found = ApiToken.objects.filter(id=given) | ApiToken.objects.filter(prefix=given)
        if len(found) != 1:
            problem = "Several tokens have that prefix; give the id" if found else "No token has that id or prefix"
            raise CommandError(f"{problem}. `token list` shows them.")
        sessions.revoke_api_token(actor=None, token=found[0])
        self.stdout.write(f"Revoked {found[0].prefix} of {found[0].account.username}.")


def find_account(username: str) -> Account:
    try:
        return Account.objects.get_by_natural_key(storable(username))
    except Account.DoesNotExist:
        raise CommandError(f"There is no account named {username}. `adduser` creates one.") from None
