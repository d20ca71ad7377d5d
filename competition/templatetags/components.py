"""The tags and filters that every template has, without `{% load %}`."""

from datetime import datetime
from importlib.metadata import metadata
from typing import Any

from django import template
from django.conf import settings
from django.template.context import RequestContext
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html, json_script
from django.utils.safestring import SafeString

from competition.codes import CODE_LENGTH
from competition.common.dates import format_datetime
from competition.common.deadlines import CompetitionPhase, get_viewer_window
from competition.common.markdown import render_markdown
from competition.common.permissions import CompetitionViewer

# The number of `.emblem-N` classes in components.css.
EMBLEM_COUNT = 5
MAX_FIXED_POINT_SCORE = 1e12

register = template.Library()
register.filter("markdown", render_markdown)


@register.filter("full_datetime")
def render_full_datetime(timestamp: datetime | None) -> str:
    """Return a `<time>` element with the date, time and zone of `timestamp`."""
    if not timestamp:
        return ""
    return _render_time_element(timestamp, format_datetime(timestamp, timezone.get_current_timezone()))


@register.filter("short_datetime")
def render_short_datetime(timestamp: datetime | None) -> str:
    """Return a `<time>` element that fits a table cell, such as '5 Mar, 23:59'."""
    if not timestamp:
        return ""
    local = timezone.localtime(timestamp)
    return _render_time_element(timestamp, f"{local.day} {local:%b, %H:%M}")


@register.filter("score")
def format_score(score: float | None, decimals: int) -> str:
    """Return `score` with `decimals` decimal places, or a dash if it is None."""
    if score is None:
        return "–"
    return f"{score:.{decimals}f}" if abs(score) < MAX_FIXED_POINT_SCORE else f"{score:.{decimals}e}"


@register.filter("join_code")
def format_join_code(code: str) -> str:
    """Return `code` with a hyphen in the middle, which makes it easier to read aloud."""
    middle = CODE_LENGTH // 2
    return f"{code[:middle]}-{code[middle:]}"


@register.simple_tag(name="tab", takes_context=True)
def render_tab(context: RequestContext, url_name: str, label: str, *args: str, exact: bool = False) -> str:
    """Return a navigation link that is marked as current on its page and, unless `exact`, on those below."""
    url, path = reverse(url_name, args=args), context.request.path
    is_current = path == url if exact else path.startswith(url)
    return format_html('<a href="{}"{}>{}</a>', url, SafeString(' aria-current="page"' * is_current), label)


@register.simple_tag(name="sort_header", takes_context=True)
def render_sort_header(context: RequestContext, name: str, label: str, css: str = "") -> str:
    """Return a table header that sorts by `name`, or reverses the order if the table is sorted by it."""
    query = context.request.GET.copy()
    order = {name: "ascending", f"-{name}": "descending"}.get(query.get("sort", ""), "none")
    query["sort"] = f"-{name}" if order == "ascending" else name
    query.pop("page", None)
    link = format_html('<a href="?{}">{}</a>', query.urlencode(), label)
    return format_html('<th scope="col" class="{}" aria-sort="{}">{}</th>', css, order, link)


@register.simple_tag(name="chart")
def render_chart(config: dict[str, Any], label: str) -> str:
    """Return a Chart.js chart. `charts.js` defines the colours and time axes that `config` may use."""
    canvas = format_html('<canvas role="img" aria-label="{}"></canvas>', label)
    return format_html('<div class="chart">{}{}</div>', canvas, json_script(config))


@register.inclusion_tag("competition/common/deadline_banner.html", name="deadline_banner")
def get_deadline_context(viewer: CompetitionViewer) -> dict[str, Any]:
    """Return the viewer's phase and next deadline, with the format of the countdown if there is one."""
    window, now = get_viewer_window(viewer), timezone.now()
    phase, countdown_format = window.get_phase(now), None
    caption, timestamp = "Your extended deadline:" if window.is_extended else "Deadline:", window.deadline
    if phase == CompetitionPhase.UPCOMING and viewer.competition.opens_at:
        caption, timestamp, countdown_format = "Opens on", viewer.competition.opens_at, "Opens in {}"
    elif phase == CompetitionPhase.LATE:
        caption, timestamp, countdown_format = "Late submissions until", window.closes_at, "Late: {} left"
    elif phase == CompetitionPhase.OPEN and now < window.deadline:
        countdown_format = "{} left"
    return {
        "phase": phase,
        "caption": caption,
        "timestamp": timestamp,
        "countdown_format": countdown_format,
        "now": now,
        "time_zone": viewer.course.time_zone,
    }


@register.inclusion_tag("competition/common/competition_card.html", name="competition_card")
def get_competition_card_context(viewer: CompetitionViewer) -> dict[str, Any]:
    """Return the context of a card that links to the viewer's competition."""
    context = get_deadline_context(viewer)
    return context | {
        "competition": viewer.competition,
        "formatted_timestamp": format_datetime(context["timestamp"], viewer.course.zone),
        "emblem_index": viewer.competition.pk % EMBLEM_COUNT,
    }


@register.simple_tag(name="mail_is_set_up")
def is_email_configured() -> bool:
    """Return whether the site has a mail server."""
    return settings.MAIL_IS_SET_UP


@register.simple_tag(name="minimum_python_version")
def get_minimum_python_version() -> str:
    """Return the oldest Python version on which the students' wheel installs."""
    return metadata("heldout")["Requires-Python"].removeprefix(">=")


def _render_time_element(timestamp: datetime, text: str) -> str:
    return format_html('<time datetime="{}">{}</time>', timestamp.isoformat(), text)
