"""Decoding of text files, in the encoding that chardet detects or that the user names."""

import codecs
from typing import NamedTuple

import numpy as np
lazy import chardet

from mlcore.exceptions import InvalidFile
from mlcore.formatting import format_quoted_list, quote_value
from mlcore.tables.errors import make_unreadable_error
from mlcore.tables.limits import TableLimits

# The encodings that a user can choose, by Python codec name, each with its label.
ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Windows-1252 (Western European)",
    "mac-roman": "Mac Roman (Western European)",
    "cp850": "DOS 850 (Western European)",
    "iso8859-15": "ISO-8859-15 (Western European)",
    "cp1250": "Windows-1250 (Central European)",
    "iso8859-2": "ISO-8859-2 (Central European)",
    "mac-latin2": "Mac Latin 2 (Central European)",
    "cp1257": "Windows-1257 (Baltic)",
    "cp1251": "Windows-1251 (Cyrillic)",
    "koi8-r": "KOI8-R (Cyrillic)",
    "mac-cyrillic": "Mac Cyrillic",
    "cp1253": "Windows-1253 (Greek)",
    "cp1254": "Windows-1254 (Turkish)",
    "cp1255": "Windows-1255 (Hebrew)",
    "cp1256": "Windows-1256 (Arabic)",
    "cp1258": "Windows-1258 (Vietnamese)",
    "cp874": "Windows-874 (Thai)",
    "gb18030": "GBK or GB18030 (Simplified Chinese)",
    "big5hkscs": "Big5 (Traditional Chinese)",
    "cp932": "Shift JIS (Japanese)",
    "euc_jis_2004": "EUC-JP (Japanese)",
    "cp949": "EUC-KR (Korean)",
}
# Other codec names for the entries of ENCODINGS, mostly subsets of them.
_ALIASES = {
    "utf-8-sig": "utf-8",
    "iso8859-1": "cp1252",
    "iso8859-9": "cp1254",
    "gbk": "gb18030",
    "gb2312": "gb18030",
    "big5": "big5hkscs",
    "shift_jis": "cp932",
    "shift_jis_2004": "cp932",
    "euc_jp": "euc_jis_2004",
    "euc_kr": "cp949",
}
# No spreadsheet writes these, and on short files they outscore Windows-1252.
_EXCLUDED_ENCODINGS = ("hp-roman8", "iso8859-4", "mac-iceland", "mac-turkish")
_WESTERN_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_ASCII_CONTEXT_BYTES = 64
_DETECTION_BYTES = 32_768
_SAVE_AS_UTF8_ADVICE = "Save it as CSV in UTF-8"


class DecodedText(NamedTuple):
    """The result of `decode_text`."""

    text: str
    # A Python codec name. `text.encode(encoding)` restores a detected BOM too.
    encoding: str


def decode_text(data: bytes, encoding: str | None = None, known_text: str = "") -> DecodedText:
    """Decode `data` as `encoding`, or as the detected encoding if that is None or blank.

    `known_text` is text that the file must match. If Windows-1252 can encode it, no other code page is
    considered: a few accented letters are not enough to distinguish them.

    Raises `InvalidFile` if `encoding` is unknown, or if `data` is binary or invalid in the encoding.
    """
    codec = normalise_encoding(encoding) if encoding else _detect_encoding(data, known_text)
    try:
        text = data.decode(codec)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise make_unreadable_error(
            f"The file is not valid {get_encoding_label(codec)} on line {line}. {_SAVE_AS_UTF8_ADVICE}."
        ) from error
    return DecodedText(text.removeprefix("\ufeff"), codec)


def convert_to_utf8(
    data: bytes, limits: TableLimits, encoding: str | None = None, known_text: str = ""
) -> tuple[bytes, str]:
    """Return `data` as UTF-8 without a BOM, and the codec name of its source encoding."""
    if not encoding and is_plain_ascii(data):
        return data, "utf-8"
    text, codec = decode_text(data, encoding, known_text)
    data = data.removeprefix(codecs.BOM_UTF8) if codec.startswith("utf-8") else text.encode()
    limits.check_size(len(data), unpacked=True)
    _reject_nul_bytes(data)
    return data, codec


def normalise_encoding(name: str) -> str:
    """Return the key of ENCODINGS for a name such as 'Windows-1250' or 'GBK'. Raises `InvalidFile`."""
    try:
        codec = codecs.lookup(name.strip()).name
    except LookupError, ValueError:
        codec = name
    if (codec := _ALIASES.get(codec, codec)) not in ENCODINGS:
        choices = format_quoted_list(list(ENCODINGS), len(ENCODINGS))
        raise InvalidFile.from_problem(
            "unknown_encoding",
            f"The encoding {quote_value(name)} is not supported. The choices are {choices}.",
        )
    return codec


def get_encoding_label(codec: str) -> str:
    """Return the name of `codec` that users see."""
    return ENCODINGS.get(_ALIASES.get(codec, codec), codec.upper())


def describe_encoding(codec: str) -> list[str]:
    """Return a note that names `codec`, or no note if it is a Unicode encoding."""
    if codec.startswith("utf-"):
        return []
    return [f"The file is not Unicode, and was read as {get_encoding_label(codec)}."]


def is_plain_ascii(data: bytes) -> bool:
    """Return whether `data` is ASCII without NUL bytes."""
    # As signed bytes, NUL is 0 and non-ASCII bytes are negative, so one pass checks both.
    return bool(np.frombuffer(data, np.int8).min(initial=1) > 0)


def _detect_encoding(data: bytes, known_text: str) -> str:
    is_western = known_text and known_text.encode("cp1252", "replace").decode("cp1252") == known_text
    # chardet examines a prefix of its input, so the input starts near the first byte that is not ASCII.
    offset = int(np.argmax(np.frombuffer(data, np.int8) <= 0)) if data else 0
    detected = chardet.detect(
        data[max(0, offset - _ASCII_CONTEXT_BYTES) :],
        max_bytes=_DETECTION_BYTES,
        encoding_era=~(chardet.EncodingEra.DOS | chardet.EncodingEra.MAINFRAME),
        include_encodings=_WESTERN_ENCODINGS if is_western else None,
        exclude_encodings=_EXCLUDED_ENCODINGS,
        prefer_superset=True,
        compat_names=False,
    )["encoding"]
    if detected is None:
        _reject_nul_bytes(data)
        raise make_unreadable_error(f"The file is not a table that can be read. {_SAVE_AS_UTF8_ADVICE}.")
    return codecs.lookup(detected).name


def _reject_nul_bytes(data: bytes) -> None:
    if (position := data.find(b"\0")) >= 0:
        line = data.count(b"\n", 0, position) + 1
        raise make_unreadable_error(
            f"The file is damaged or is not text: line {line} has NUL bytes. Write it again, as CSV in UTF-8."
        )
