"""Reading the pages that Django's test client returns."""

import html
import re

from django.utils.html import strip_tags


def get_page_text(response):
    """Return the text of `response` without tags, with single spaces between words."""
    return " ".join(html.unescape(strip_tags(response.text.replace("<br>", " "))).split())


def get_confirmation_code(response):
    return re.findall(r'name="confirmed" value="([^"]+)"', response.text)[-1]
