import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quire_model.errors import QuireError
from quire_model.parts import PlainPart
from quire_services.search.passages import rank_pages
from quire_services.search.query import MAX_QUERY_CHARS, parse_query
from quire_services.search.ranking import Ranking
from quire_services.search.shard import Collection, Leaf, Shard, Span


def ranked(query, *texts):
    pages = [PlainPart(number=number, text=text) for number, text in enumerate(texts, 1)]
    return rank_pages(pages, query, 10)


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("RESUME", "her résumé"),
        ("résumé", "her re\u0301sume\u0301"),
        ("resume", "her r´esum´e"),
        ("strasse", "Straße"),
        ("office", "the oﬃce"),
        ("ελλαδα", "ΕΛΛΆΔΑ"),
        ("international", "inter-\nnational"),
        ("international", "inter\u00adnational"),
        ("known", "a well-\nknown fact"),
        ('"a well-known fact"', "a well-\nknown fact"),
        ("e-mail", "send an email"),
        ("policies", "one policy"),
        ("running", "she runs"),
        ("1,234.50", "total $1,234.50 due"),
        ("1234.50", "total $1,234.50 due"),
        ("1,234.50", "1234.50"),
        ("5mg", "take 5 mg daily"),
        ("2024", "in FY2024"),
        ("東京", "首都は東京都です"),
        ("東京都", "首都は東\n京都です"),
        ("猫", "我的猫很可爱"),
        ("서울", "서울에서 만나요"),
        ("ภาษา", "เรียนภาษาไทย"),
        ("हिन्दी", "मैं हिन्दी बोलता हूँ"),
        ("ＡＢＣ", "abc"),
        ("don't", "we don’t"),
        ("10:30", "at 10:30"),
        ("Quire", "Quire™"),
        ("to be or not to be", "To be, or not to be"),
        ("“net sales”", "Net\nsales rose"),
        ('a 12" pipe', "pipe"),
        ("IT", "the IT department"),
    ],
)
def test_a_query_finds_other_spellings_of_itself(query, text):
    assert ranked(query, "unrelated words", text) == [2]


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("1,234.50", "1 of 234 and 50"),
        ("3.10", "version 3.1"),
        ("INV204", "INV205 and 204"),
        ("東京", "京都の東"),
        ('"net sales"', "sales net of tax"),
        ("the walrus", "the end"),
        ("markera", "markerb"),
    ],
)
def test_a_query_does_not_find_what_only_resembles_it(query, text):
    assert ranked(query, text) == []


@settings(max_examples=60)
@given(st.text(max_size=40) | st.text('"“”-:()[]*\\+ ab1,.?東\n\u00ad\ud800', max_size=20))
def test_any_text_is_a_query_that_finds_itself(text):
    found = ranked(text, text.replace("\ud800", " "))

    assert found == ([1] if parse_query(text).words else [])


def test_an_overlong_query_is_refused():
    with pytest.raises(QuireError, match="longer than"):
        parse_query("a" * (MAX_QUERY_CHARS + 1))


def test_words_in_a_row_beat_scattered_words():
    scattered = "the rate of growth and the tax on fuel rose"
    in_a_row = "the growth of fuel and the tax rate rose on"

    assert ranked("tax rate", scattered, in_a_row) == [2, 1]


def test_a_heading_beats_a_passing_mention():
    mention = "we do not discuss inventories in this part\nof the report at all"
    heading = "Inventories\nwe do not discuss in this part of the report at all"

    assert ranked("inventories", mention, heading) == [2, 1]


def test_a_slip_of_the_keyboard_is_forgiven_among_other_words():
    assert ranked("advertsing expense", "travel expense", "advertising expense")[0] == 2


def test_instructions_after_a_question_count_for_less():
    pages = ("round trips", "ferry tonnage", "other")

    assert ranked("What is the tonnage? Use round numbers.", *pages)[0] == 2


def test_quotation_marks_in_a_question_give_way_when_nothing_has_the_phrase():
    assert ranked('who runs the "harbour office"', "The office of the harbour") == [1]


def shard_of(**documents):
    return Shard.build(
        [
            (Span(key=key, leaf_count=len(texts)), [Leaf(*pair) for pair in enumerate(texts, 1)])
            for key, texts in documents.items()
        ]
    )


TEXTS = st.lists(
    st.lists(st.sampled_from(["ship", "port", "fuel", "crew"]), max_size=12).map(" ".join),
    min_size=1,
    max_size=5,
)


@settings(max_examples=20)
@given(TEXTS, TEXTS, TEXTS)
def test_the_order_does_not_depend_on_what_else_is_indexed(first, second, other):
    def order(*shards):
        collection = Collection(shards, {"a": "a.pdf", "b": "b.pdf"})
        return list(Ranking(collection, parse_query("ship fuel")).leaves())

    together = order(shard_of(a=first, b=second))

    assert order(shard_of(x=other, b=second), shard_of(a=first), shard_of(a=first)) == together


def test_a_file_whose_name_matches_comes_first():
    shard = shard_of(a=["annual revenue"], b=["annual revenue"])
    collection = Collection([shard], {"a": "southgale.pdf", "b": "NorthWind_2024.pdf"})

    assert next(Ranking(collection, parse_query("North Wind revenue")).leaves()) == ("b", 1)


def test_every_match_is_reached_however_deep():
    collection = Collection([shard_of(a=["ship"] * 450)], {"a": ""})

    found = list(Ranking(collection, parse_query("ship")).leaves())

    assert found == [("a", number) for number in range(1, 451)]
