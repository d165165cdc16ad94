"""Serves the portal's one page at each of its addresses. Its source is in frontend/."""

from pathlib import Path

from django.http import HttpRequest, HttpResponse
from django.urls import re_path
from django.views.decorators.http import require_safe

PAGE = Path(__file__).parent / "static" / "portal" / "index.html"
CONTENT_SECURITY_POLICY = "; ".join(
    [
        "default-src 'none'",
        "script-src 'self'",
        "style-src 'self'",
        "font-src 'self'",
        "img-src 'self' blob:",
        "connect-src 'self'",
        "base-uri 'none'",
        "form-action 'self'",
        "frame-ancestors 'none'",
    ]
)


@require_safe
def page(request: HttpRequest) -> HttpResponse:
    headers = {"Content-Security-Policy": CONTENT_SECURITY_POLICY, "Cache-Control": "no-cache"}
    return HttpResponse(PAGE.read_bytes(), headers=headers)


urlpatterns = [re_path(r"^(?:(?:tasks|tasks/[^/]+|invite|reset|forgot)/?)?$", page)]
