"""The page behind the one-time link that a first start prints."""

from django import forms
from django.contrib.auth import login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from shadow_tasks.accounts import account_links
from shadow_tasks.errors import Refused
from shadow_tasks.models import AccountLink


class FirstAdminForm(forms.Form):
    username = forms.CharField(widget=forms.TextInput({"autofocus": True, "autocomplete": "username"}))
    password = forms.CharField(strip=False, widget=forms.PasswordInput({"autocomplete": "new-password"}))


@never_cache
@require_http_methods(["GET", "POST"])
def create_first_admin(request: HttpRequest) -> HttpResponse:
    token, form = request.GET.get("token", ""), FirstAdminForm(request.POST or None)
    page = {"title": "Create the first administrator", "site_header": "OpenOPC Shadow", "site_title": "OpenOPC Shadow"}
    try:
        account_links.usable_link(token, AccountLink.Purpose.SETUP)
    except Refused as error:
        return render(request, "shadow_tasks/first_admin.html", page | {"problem": error.detail}, status=404)
    if form.is_valid():
        try:
            login(request, account_links.create_first_admin(token=token, **form.cleaned_data))
            return redirect("admin:index")
        except Refused as error:
            form.add_error(None, error.detail)
    return render(request, "shadow_tasks/first_admin.html", {**page, "form": form}, status=400 if form.errors else 200)
