"""Rendering of users' Markdown as sanitised HTML, in bounded time and memory.

markdown-it-py limits the expansion of link references, and `_Budget` limits everything else.
"""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, cast
from urllib.parse import urlsplit

import nh3
from django.conf import settings
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markdown_it.utils import EnvType

from competition.common.exceptions import ServiceError
from competition.common.formulas import MATHML_ATTRIBUTES, MATHML_TAGS, add_formula_rules

MAX_TEXT_LENGTH = 100_000
MAX_HTML_LENGTH = 1_000_000
MAX_CPU_SECONDS = 1


class MarkdownTooLargeError(ServiceError):
    """The Markdown in the field `field_name` is too long, too slow to render, or yields too much HTML."""

    status = 413

    def __init__(self, field_name: str) -> None:
        super().__init__(
            "markdown_too_large",
            f"The Markdown in “{field_name}” is too large or too complex to show. "
            "Use smaller tables, fewer formulas or less nesting.",
        )


class _BudgetExceededError(Exception):
    """Aborts a rendering."""


@dataclass
class _Budget:
    """The limits of one rendering. `cpu_deadline` is a value of `time.thread_time`."""

    cpu_deadline: float
    html_length: int = 0

    def charge(self, html_length: int = 0) -> None:
        """Add `html_length`, and raise `_BudgetExceededError` if either limit is exceeded."""
        self.html_length += html_length
        if self.html_length > MAX_HTML_LENGTH or time.thread_time() > self.cpu_deadline:
            raise _BudgetExceededError


def _render_image(renderer: RendererHTML, tokens: Sequence[Token], index: int, *context: Any) -> str:
    """Render an image on another host as a link, since pages load nothing from other hosts."""
    url = str(tokens[index].attrGet("src"))
    try:
        is_local = urlsplit(url).hostname in (None, *settings.ALLOWED_HOSTS)
    except ValueError:
        is_local = False
    if is_local:
        return renderer.image(tokens, index, *context)
    return format_html('<a href="{}">{}</a>', url, tokens[index].content or url)


def _check_budget(state: StateBlock | StateInline, *position: object) -> bool:
    """Serve as a parser rule that matches nothing. The parser tries it first, at each line and each token."""
    state.env["budget"].charge()
    return False


def _charge_output(render_token: Callable[..., str]) -> Callable[..., str]:
    """Return a render rule that charges the output of `render_token` to the budget."""

    def render_charged(tokens: Sequence[Token], index: int, options: object, env: EnvType) -> str:
        html = render_token(tokens, index, options, env)
        env["budget"].charge(len(html))
        return html

    return render_charged


def _build_parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    parser.use(add_formula_rules).add_render_rule("image", _render_image)
    # `alt` names the rules that scan many lines, and try other rules on each to find their own end.
    scanning_rules = ["paragraph", "reference", "blockquote", "list"]
    parser.block.ruler.before("table", "budget", _check_budget, {"alt": scanning_rules})
    parser.inline.ruler.before("text", "budget", _check_budget)
    renderer = cast(RendererHTML, parser.renderer)
    renderer.rules = {name: _charge_output(rule) for name, rule in renderer.rules.items()}
    return parser


_parser = _build_parser()
_cleaner = nh3.Cleaner(
    tags=nh3.ALLOWED_TAGS | MATHML_TAGS,
    attributes=nh3.ALLOWED_ATTRIBUTES | {tag: set(MATHML_ATTRIBUTES) for tag in MATHML_TAGS},
)


@lru_cache(maxsize=64)
def render_markdown(text: str) -> SafeString:
    """Return `text` as HTML with tables and formulas, and without any HTML that `text` itself contains.

    A text that exceeds the limits is returned as escaped source.
    """
    try:
        # CPU time varies, and a text that `validate_markdown` accepted must be rendered.
        return mark_safe(_cleaner.clean(_render_within_budget(text, 2 * MAX_CPU_SECONDS)))
    except _BudgetExceededError:
        return format_html("<pre>{}</pre>", text)


def validate_markdown(**texts: str) -> None:
    """Raise `MarkdownTooLargeError` if one of `texts`, which are keyed by field name, exceeds the limits."""
    for field_name, text in texts.items():
        try:
            _render_within_budget(text, MAX_CPU_SECONDS)
        except _BudgetExceededError:
            raise MarkdownTooLargeError(field_name) from None


def validate_changed_markdown(instance: object, changes: Mapping[str, Any], *field_names: str) -> None:
    """Validate the `field_names` that `changes` alters. A stored text thus never blocks another change."""
    for name in field_names:
        if name in changes and changes[name] != getattr(instance, name):
            validate_markdown(**{name: changes[name]})


def _render_within_budget(text: str, cpu_seconds: float) -> str:
    if len(text) > MAX_TEXT_LENGTH:
        raise _BudgetExceededError
    html = _parser.render(text, {"budget": _Budget(time.thread_time() + cpu_seconds)})
    if len(html) > MAX_HTML_LENGTH:
        raise _BudgetExceededError
    return html
