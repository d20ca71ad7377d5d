"""TeX formulas in Markdown, rendered as MathML so that a page needs no script or font for them."""

import html
import re
from collections.abc import Sequence
from xml.etree.ElementTree import tostring

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath.index import math_block_dollar, math_inline_dollar
from mdit_py_plugins.texmath.index import RuleDictType, make_block_func, make_inline_func
lazy from latex2mathml.converter import convert_to_element

MAX_FORMULA_LENGTH = 5_000
MAX_FORMULA_LINES = 50
MATHML_TAGS = frozenset(
    """math menclose mfrac mi mn mo mover mpadded mphantom mroot mrow mspace msqrt mstyle msub msubsup msup
    mtable mtd mtext mtr munder munderover""".split()  # noqa: SIM905
)
MATHML_ATTRIBUTES = frozenset(
    """accent columnalign depth display displaystyle fence form height linethickness lspace mathvariant
    maxsize minsize movablelimits notation rspace scriptlevel separator stretchy width""".split()  # noqa: SIM905
)

# Macros that call each other expand exponentially.
_MACRO_DEFINITION = re.compile(r"\\(def|(re)?newcommand|newenvironment|DeclareMathOperator)(?![a-zA-Z])")
# Markdown escapes brackets the same way, as in '\[1\]', so a formula must contain a TeX character.
_BRACKETS = r"\\\[((?=(?:(?!\\\])[\s\S]){0,200}?(?:[_^=]|\\[a-zA-Z]))[\s\S]+?)\\\]"
_INLINE_RULES = [
    ("math_inline", r"\(", r"\)", r"\\\(([\s\S]+?)\\\)"),
    ("math_inline_double", r"\[", r"\]", _BRACKETS),
    ("math_inline", "$ ", " $", r"\$ (?=[^$]*[\\^_])(?![0-9])([^$\n]+) \$"),
]
_PRICE_IN_SENTENCE = re.compile(r"\$[0-9][0-9.,]*[kKM]?[,.;:)]?\s+\(?[^\W\d_]{2}")
_IS_DISPLAY_BY_TOKEN = {"math_inline": False, "math_inline_double": True, "math_block": True, "amsmath": True}


def add_formula_rules(parser: MarkdownIt) -> None:
    """Make `parser` render formulas between dollars or TeX's brackets, and amsmath environments."""
    parser.use(amsmath_plugin)
    parser.block.ruler.before("fence", "math_block", _parse_block_formula)
    parser.inline.ruler.before("escape", "math_dollars", _parse_inline_dollars)
    for token_type, opening, closing, pattern in _INLINE_RULES:
        rule = _build_rule(token_type, opening, closing, pattern)
        parser.inline.ruler.before("escape", f"math {opening}", make_inline_func(rule))
    for token_type in _IS_DISPLAY_BY_TOKEN:
        parser.add_render_rule(token_type, _render_token)


def render_formula(tex: str, *, is_display: bool) -> str:
    """Return `tex` as MathML, or as escaped source code if it is malformed, too long or defines macros."""
    source = f"<code>{html.escape(tex)}</code>"
    if len(tex) > MAX_FORMULA_LENGTH or _MACRO_DEFINITION.search(tex):
        return source
    try:
        root = convert_to_element(
            tex.replace("{aligned}", "{align*}"), display="block" if is_display else "inline"
        )
        # The tree holds character references as text. The library's serializer would unescape markup too.
        for element in root.iter():
            element.text = element.text and html.unescape(element.text)
        return tostring(root, encoding="unicode", short_empty_elements=False)
    except Exception:  # The library's errors share no base class, and include IndexError and RecursionError.
        return source


def _build_rule(token_type: str, opening: str, closing: str, pattern: str) -> RuleDictType:
    return {"name": token_type, "tag": opening, "close": closing, "rex": re.compile(pattern), "tmpl": ""}


# These options exclude most prices: '$5-$10' has a digit after its second sign.
_inline_dollar_rule = math_inline_dollar(allow_space=False, allow_digits=False, allow_double=True)
_block_dollar_rule = math_block_dollar(allow_labels=False, allow_blank_lines=False)
_block_bracket_rule = make_block_func(
    _build_rule("math_block", r"\[", r"\]", rf"(?>{_BRACKETS})(?= *(?:\n|$))")
)


def _parse_inline_dollars(state: StateInline, silent: bool) -> bool:
    return not _PRICE_IN_SENTENCE.match(state.src, state.pos) and _inline_dollar_rule(state, silent)


def _parse_block_formula(state: StateBlock, start_line: int, end_line: int, silent: bool) -> bool:
    """Parse a formula on lines of its own. Without a line limit, unclosed ones take quadratic time."""
    end_line = min(end_line, start_line + MAX_FORMULA_LINES)
    if _block_dollar_rule(state, start_line, end_line, silent):
        return True
    # Inside a quotation this rule would include the '>' markers, so the inline rule applies there.
    return state.level == 0 and _block_bracket_rule(state, start_line, end_line, silent)


def _render_token(renderer: object, tokens: Sequence[Token], index: int, *context: object) -> str:
    token = tokens[index]
    return render_formula(token.content.strip(), is_display=_IS_DISPLAY_BY_TOKEN[token.type])
