"""Form fields that several pages use."""

from typing import Any

from django import forms
from django.utils import timezone

from shadow_tasks import limits
from shadow_tasks.admin.operations import Form
from shadow_tasks.models import Account, Role


class Text(forms.CharField):
    """Several lines. Browsers send each line end as CR LF."""

    def __init__(self, *, rows: int = 3, max_length: int | None = limits.NOTE_CHARACTERS, **kwargs: Any) -> None:
        super().__init__(widget=forms.Textarea({"rows": rows}), max_length=max_length, **kwargs)

    def widget_attrs(self, widget: forms.Widget) -> dict[str, Any]:
        """No `maxlength`, with which a browser would silently cut a long paste."""
        return {}

    def to_python(self, value: Any) -> str | None:
        return super().to_python(value and value.replace("\r\n", "\n"))


class Moment(forms.DateTimeField):
    widget = forms.DateTimeInput({"type": "datetime-local", "max": "2999-12-31T23:59"}, format="%Y-%m-%dT%H:%M")

    def get_bound_field(self, form: forms.BaseForm, field_name: str) -> forms.BoundField:
        self.label = f"Due ({timezone.get_current_timezone_name()})"
        return super().get_bound_field(form, field_name)

    def validate(self, value: Any) -> None:
        super().validate(value)
        if value and value <= timezone.now():
            raise forms.ValidationError("That time has passed. Choose one in the future.")
        if value and value.year > 2999:
            raise forms.ValidationError("Choose a year before 3000.")


def role_choice(**kwargs: Any) -> forms.ModelChoiceField:
    return forms.ModelChoiceField(Role.objects.order_by("name"), **kwargs)


def account_label(account: Account) -> str:
    name = f"{account.display_name} ({account.username})" if account.display_name else account.username
    return f"{name}, a machine" if account.is_machine else name


def understood(label: str) -> forms.BooleanField:
    """A box to tick before something that cannot be undone."""
    return forms.BooleanField(label=label, error_messages={"required": "Tick this to go ahead."})


class Erasure(Form):
    understood = understood("I understand that this cannot be undone.")
