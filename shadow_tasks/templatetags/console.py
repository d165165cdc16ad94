"""The console's template filters."""

from typing import Any

from django import template

from shadow_tasks.admin import base, display, markdown, operations

register = template.Library()
register.filter("markdown", markdown.render)
for shown in (
    base.link_to,
    base.list_url_of,
    base.url_of,
    display.badge,
    display.due,
    display.exact,
    display.online_badge,
    display.relative,
    display.status_badge,
    operations.named,
):
    register.filter(shown.__name__, shown)


@register.filter
def thousands(number: int) -> str:
    return f"{number:,}"


@register.filter
def page_numbers(listing: Any) -> Any:
    return listing.paginator.get_elided_page_range(listing.page_num, on_each_side=2, on_ends=1)
