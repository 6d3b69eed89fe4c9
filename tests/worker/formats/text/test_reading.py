import re

import pytest

from tests.support.office import Read

FRENCH = "Le café coûte 3 € à l’hôtel.\nC’est très cher, même l’été.\n\nÀ bientôt."
RUSSIAN = "Выручка выросла на пять процентов.\nЭто хороший результат для компании.\n\nДо свидания."


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((FRENCH, e) for e in ("utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252")),
        (RUSSIAN, "utf-8"),
        *((RUSSIAN, e) for e in ("cp1251", "cp866", "koi8-r")),
        ("公司今年的收入增长了百分之五。", "gbk"),
        ("今年の売上は五パーセント増えました。", "cp932"),
        ("名前,年齢\n佐藤,30", "cp932"),
        ("Księgarnia Żółw: należność za książki", "cp1250"),
        ("Łódź;Kraków;Gdańsk", "cp1250"),
        ("Příliš žluťoučký kůň", "cp1250"),
        ("The invoice total is £1,200 and is due on Friday.", "cp1252"),
        ("Date,Payee,Amount" + "\n2024-01-02,Corner Bakery,£1200.50" * 30, "cp1252"),
        ("Müller;12,50 €", "cp1252"),
        ("plain", "utf-8"),
        ("é \ufffd", "utf-8"),
        ("£5", "utf-8"),
        ("a\n├── b\n│   └── c\n└── d", "utf-8"),
    ],
    ids=lambda value: value[:9],
)
def test_text_reads_the_same_however_it_was_saved(tmp_path, text, encoding, line_end):
    read = Read(tmp_path, "a.txt", text.replace("\n", line_end).encode(encoding))

    assert read.texts() == text.split("\n\n")
    assert bool(read.info.warnings) != encoding.startswith("utf")


def test_a_first_accent_far_into_the_file_is_read(tmp_path):
    assert Read(tmp_path, "a.txt", b"word " * 50_000 + "Zoë".encode()).texts()[-1].endswith("Zoë")


def test_a_guess_from_one_sign_is_named(tmp_path):
    read = Read(tmp_path, "a.txt", b"Price: \xa35")

    (notice,) = read.info.warnings
    named = re.search(r"read as (\S+)\.", notice.message)[1]
    assert read.texts() == [b"Price: \xa35".decode(named)]


def test_an_end_of_file_mark_or_padding_is_no_reason_to_refuse(tmp_path):
    assert Read(tmp_path, "a.txt", "é,b\x1a\0\0".encode()).texts() == ["é,b"]


def test_terminal_colors_are_dropped(tmp_path):
    assert Read(tmp_path, "a.txt", b"\x1b[32mpassed\x1b[0m").texts() == ["passed"]


def test_an_empty_file_has_no_parts(tmp_path):
    assert Read(tmp_path, "a.txt", b"").info.part_count == 0


def test_one_endless_line_is_cut_without_loss(tmp_path):
    text = "word " * 50_000 + "end"
    read = Read(tmp_path, "a.txt", text.encode())

    assert "".join(read.texts()) == text
    assert read.largest_frame < 30_000


def test_markdown_becomes_elements(tmp_path):
    source = "# Plan\n\n2*3*4 is **big**[^n] <!-- psst -->\n\n3. a\n4. b\n   - c\n\n"
    source += "|x|y|\n|-|-|\n|1|2|\n\n[^n]: Note"

    read = Read(tmp_path, "a.md", source.encode())

    assert read.texts() == ["Plan", "2*3*4 is big[^n]", "a", "b", "c", "x | y\n1 | 2", "[^n] Note"]
    assert read.texts("hidden") == ["psst"]
    assert [(e.list_item.marker, e.list_item.level) for e in read.elements[3:6]] == [
        ("3.", 0),
        ("4.", 0),
        ("•", 1),
    ]
