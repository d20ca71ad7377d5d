"""Text files in legacy encodings: detection, the note, and the user's choice."""

import pytest

from mlcore import InvalidFile
from mlcore.tables import ENCODINGS, ReadHints, read_table
from mlcore.tables.encoding import decode_text, normalise_encoding

NAMES = {
    "cp1250": ["Łucja Żółć", "Paweł Wąs"],
    "cp1251": ["Иван Петров", "Мария Сидорова"],
    "cp1252": ["João Conceição", "Søren Møller"],
    "gbk": ["王伟", "李娜"],
    "mac-roman": ["José García", "Jürgen Müller", "François Lefèvre"],
}


def build_csv(names):
    return "name,email\n" + "".join(f"{name},s{index}@example.edu\n" for index, name in enumerate(names))


@pytest.mark.parametrize(
    ("encoding", "label"),
    [
        ("cp1250", "Windows-1250"),
        ("cp1251", "Windows-1251"),
        ("cp1252", "Windows-1252"),
        ("gbk", "GBK"),
        ("mac-roman", "Mac Roman"),
    ],
)
def test_read_table_detects_legacy_encoding_and_names_it(encoding, label):
    table = read_table(build_csv(NAMES[encoding]).encode(encoding))
    assert [name for name, _ in table.to_rows()] == NAMES[encoding]
    (note,) = table.notes
    assert label in note


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32"])
def test_read_table_adds_no_note_for_unicode(encoding):
    table = read_table(build_csv(NAMES["cp1250"]).encode(encoding))
    assert (table.names, table.get_cell(0, 0), table.notes) == (["name", "email"], "Łucja Żółć", [])


@pytest.mark.parametrize("encoding", ["utf-8", "cp1251"])
def test_read_table_detects_encoding_after_long_ascii_prefix(encoding):
    table = read_table(build_csv(["Ann Lee"] * 20_000 + NAMES["cp1251"]).encode(encoding))
    assert table.get_cell(0, len(table) - 1) == "Мария Сидорова"


@pytest.mark.parametrize("name", ["cp1257", "Windows-1257"])
def test_read_table_uses_chosen_encoding(name):
    table = read_table("name\nPaweł Wąs\n".encode("cp1257"), ReadHints(encoding=name))
    assert (table.to_rows(), table.encoding) == ([["Paweł Wąs"]], "cp1257")
    assert "Windows-1257" in table.notes[0]


def test_read_table_strips_bom_when_utf8_is_chosen():
    assert read_table("name\né\n".encode("utf-8-sig"), ReadHints(encoding="utf-8")).names == ["name"]


def test_read_table_names_line_that_is_invalid_in_chosen_encoding():
    with pytest.raises(InvalidFile, match="not valid UTF-8 on line 3"):
        read_table("name\nAnn\nJosé B\n".encode("cp1252"), ReadHints(encoding="utf-8"))


@pytest.mark.parametrize("name", ["klingon", "punycode", "hex", "a\0b"])
def test_decode_text_rejects_unsupported_encoding(name):
    with pytest.raises(InvalidFile) as raised:
        decode_text(b"name\n", name)
    assert raised.value.problems[0].code == "unknown_encoding"


def test_normalise_encoding_accepts_every_choice():
    assert [normalise_encoding(codec) for codec in ENCODINGS] == list(ENCODINGS)
