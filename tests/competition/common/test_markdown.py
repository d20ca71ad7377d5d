"""Formulas, images and size limits in users' Markdown."""

import pytest

from competition.common.markdown import render_markdown, validate_markdown
from competition.models import Competition
from tests.support.assertions import assert_raises_code
from tests.support.classroom import Classroom, create_api_client, create_web_client

# 19,000 characters that render as 1.2 million.
LARGE_FORMULAS = ("$" + r"\LaTeX" * 800 + "$ ") * 4


@pytest.mark.parametrize(
    ("text", "display"),
    [
        ("Error: ${y}_{i}$ and ${z}_{i}$", "inline"),
        ("$w^*$ and $b^*$, with $y_i$", "inline"),
        ("$ w^* + y_i + b^* $", "inline"),
        (r"Classes \(\{y_i\}\)", "inline"),
        ("| a |\n|---|\n| $y_i$ |", "inline"),
        ("$$\ny_i\n+ b\n$$", "block"),
        ("The loss is\n$$y_i$$\nin all.", "block"),
        ("\\[\ny_i\n+ b\n\\]", "block"),
        ("> \\[\n> y_i\n> \\]", "block"),
        ("\\begin{align*}a &= y_i\\end{align*}", "block"),
        (r"$$\begin{aligned}a &= y_i\end{aligned}$$", "block"),
    ],
)
def test_render_markdown_converts_formula_to_mathml(text, display):
    html = render_markdown(text)
    assert f'<math display="{display}">' in html
    assert "<msub>" in html
    assert not any(leftover in html for leftover in ("<em>", "<li>", "$", "\\", "&amp;", "&gt;"))


@pytest.mark.parametrize(
    "text",
    [
        "$5 and $10",
        "$5-$10",
        "5$ or 6$",
        "$ 5 and $ 10",
        "a prize of $100 (in US$)",
        "US$3/US$4",
        "$5, or 4$",
    ],
)
def test_render_markdown_keeps_prices_as_text(text):
    assert render_markdown(text) == f"<p>{text}</p>\n"


def test_render_markdown_keeps_escapes_and_code_as_text():
    assert render_markdown(r"\[1\] \$x\$ `$y_i$`") == "<p>[1] $x$ <code>$y_i$</code></p>\n"


@pytest.mark.parametrize("tex", ["x^", r"\def\a{x}\a", "{" * 2000 + "}" * 2000, "x" * 5001], ids=range(4))
def test_render_markdown_shows_source_of_unusable_formula(tex):
    assert render_markdown(f"${tex}$") == f"<p><code>{tex}</code></p>\n"


def test_render_markdown_keeps_markup_in_formula_as_text():
    html = render_markdown(r"$a<b \text{<img src=x>} \href{javascript:x}{y} \style{color:red}{z}$")
    assert "<mo>&lt;</mo>" in html
    assert not any(markup in html for markup in ("<img", "href", "style"))


def test_render_markdown_links_to_image_on_another_host():
    html = render_markdown("![plot](https://example.edu/plot.png) ![own](/c/pets/data/plot.png)")
    assert '<a href="https://example.edu/plot.png" rel="noopener noreferrer">plot</a>' in html
    assert '<img src="/c/pets/data/plot.png" alt="own">' in html


def test_render_markdown_removes_scripts():
    html = render_markdown(
        '<script>alert(1)</script> [x](javascript:alert(1)) <img src=x onerror="y"> **bold**'
    )
    assert "<strong>bold</strong>" in html
    assert [tag for tag in ("<script", "<img", "href") if tag in html] == []


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("|a" * 300 + "\n" + "|:-:" * 300 + "\n" + "a\n" * 300, id="empty cells"),
        pytest.param(LARGE_FORMULAS, id="formulas"),
        pytest.param(">" * 19 + "a\n" * 49_000, id="nesting"),
        pytest.param("a" * 100_001, id="length"),
    ],
)
def test_validate_markdown_rejects_text_over_limits(text):
    with assert_raises_code("markdown_too_large"):
        validate_markdown(description=text)


@pytest.mark.parametrize("use", ["[a] ", "![a]"])
def test_render_markdown_limits_expansion_of_references(use):
    html = render_markdown(f"[a]: /{'x' * 50_000}\n\n" + use * 12_000)
    assert "x" * 50_000 in html
    assert len(html) < 200_000


def test_render_markdown_renders_long_document():
    section = "## Data\n\n" + "Each row is one [robot](/c/robots/), scored by $y_i$. " + "More text. " * 80
    text = f"{section}\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n" * 100
    validate_markdown(description=text)
    assert render_markdown(text).count("<table>") == 100


def test_services_reject_markdown_over_limits(classroom):
    api, url = create_api_client(classroom.instructor), "/api/v1/competitions/pets/"
    announcement_id = api.post(f"{url}announcements/", {"title": "Hello"}).data["id"]
    responses = [
        api.patch(url, {"description": LARGE_FORMULAS}),
        api.patch(url, {"rules": LARGE_FORMULAS}),
        api.post(f"{url}announcements/", {"title": "Hello", "body": LARGE_FORMULAS}),
        api.patch(f"{url}announcements/{announcement_id}/", {"body": LARGE_FORMULAS}),
    ]
    assert [(reply.status_code, reply.data["code"]) for reply in responses] == [
        (413, "markdown_too_large")
    ] * 4
    with assert_raises_code("markdown_too_large"):
        Classroom("other", "other", description=LARGE_FORMULAS)


def test_stored_markdown_over_limits_is_shown_as_source_and_blocks_no_edit(classroom):
    text = f"<b>\n\n{LARGE_FORMULAS}"
    Competition.objects.update(description=text)
    page = create_web_client(classroom.instructor).get("/c/pets/").text
    assert f"<pre>&lt;b&gt;\n\n{LARGE_FORMULAS}</pre>" in page
    assert classroom.update_competition(description=text, daily_limit=9).daily_limit == 9
