import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from quire_services.citations.wording import Quote, fold, key_of


def holds(source, quote):
    folded = fold(source)
    return any(any(each.spans_in(folded, key_of(folded))) for each in Quote.readings(quote))


@pytest.mark.parametrize(
    ("source", "quote"),
    [
        ("The ﬁrm’s “long-\nterm” infor- mation", 'the firm\'s "long-term" information.'),
        ("A loss of\u00a0−5 % in 2019–2020", "loss of -5% in 2019-2020"),
        ("Growth—5% a year—held", "Growth--5% a year"),
        ("Sales\n$ 1,200\n(35)", "|Sales|$1,200|(35)|"),
        ("See the big site for a_b", "See the **big** [site](https://example.org) for a\\_b"),
        ("营业收入增长了五成", "收入增长"),
        ("It rose to 480. Then it fell", "It rose to 480."),
        ("Invoice No 4711 is due", "4711 is due"),
        ("an area of 5 m2", "5 m²"),
        ("Sales\n$ 1,200\n300", "1,200"),
        ("Audited\nNo\n500", "500"),
        ("the firm—a bank—failed", "a bank"),
        ("the firm—a bank—failed", "the firm - a bank - failed"),
        ("the Company's debt rose in 2020 as rates did", "debt rose in 2020"),
        ("a loss of (1,234) in all", "a loss of (1,234)"),
        ("It said no. Then it left", "It said no"),
    ],
)
def test_white_space_hyphenation_and_typography_do_not_count(source, quote):
    assert holds(source, quote)


@pytest.mark.parametrize(
    ("source", "quote"),
    [
        ("it is impossible to pay", "possible to pay"),
        ("we are not able to", "we are notable to"),
        ("No material weakness was found", "material weakness was found"),
        ("they can't pay", "they can"),
        ("it moves at 5 m/s", "moves at 5 m"),
        ("a non-binding offer", "binding offer"),
        ("Revenue was 480 million.", "Revenue was 480."),
        ("it grew 5% a year", "it grew 5"),
        ("Net (480) total", "480"),
        ("about 10² cases", "about 102 cases"),
        ("12\n34", "1234"),
        ("so 2*3*4 is", "so 234 is"),
        ("growth—5% a year", "growth -5% a year"),
        ("a change of -$5 million", "$5 million"),
        ("we are not 5 million", "5 million"),
        ("Net income\n(1,234)\n500", "Net income (1,234"),
        ("Net $(1,234) in all", "1,234) in all"),
        ("Net $ (1,234 ) in all", "1,234"),
        ("it made ($5.2 million) here", "$5.2 million"),
        ("a margin of (5.2)% here", "(5.2)"),
        ("a dose of 5 mg daily", "a dose of 5"),
        ("take 5 mg/week", "take 5 mg"),
        ("paid 1 234 567 euros", "paid 1 234"),
        ("paid 1 234 567 euros", "234 567 euros"),
        ("paid 1'234'567 francs", "paid 1'234"),
        ("it takes 10-15 days", "15 days"),
        ("a 1/2 share", "2 share"),
        ("at 10:30 am", "at 10"),
        ("it is 10⁻³ m", "it is 10"),
        ("it is 5 × 10⁶ m", "it is 5"),
        ("it is 0.5 kg", ".5 kg"),
        ("HK$5 each", "$5 each"),
        ("keep at 5°C", "keep at 5"),
        ("balance 500.00- due", "balance 500.00"),
        ("if x <= 5 holds", "5 holds"),
        ("▲5 億円", "5 億円"),
        ("a 5' pipe", 'a 5"'),
        ("within 5 days", "> 5 days"),
        ("三百五十元", "三百"),
        ("a tax-free sum", "a tax"),
        ("नई किताब", "कित"),
        ("it is not\nliable for it", "liable for it"),
        ('it is not "liable" for it', "liable"),
        ("it will not be paid", "it will"),
        ("it is no longer valid", "valid"),
    ],
)
def test_a_quote_cannot_cut_off_or_blur_meaning(source, quote):
    assert not holds(source, quote)


CLAIMS = st.tuples(
    st.sampled_from(["is", "is not", "isn't", "is never"]),
    st.sampled_from(["", "-", "+", "<"]),
    st.sampled_from(["5", "15", "1.5", "1,5", "51", "5.1", "0.5", "1 5", "1,500"]),
    st.sampled_from(["%", " m", " mm", " mW", " MW", " m²", " million", " billion"]),
)


@given(CLAIMS, CLAIMS, st.integers(0, 3), st.booleans())
def test_a_changed_digit_sign_unit_or_negation_is_never_exact(claim, other, changed, is_short):
    altered = [other[n] if n == changed else claim[n] for n in range(4)]
    assume(tuple(altered) != claim)
    # A short quote starts at the figure, where a careless match could begin within it.
    is_short &= changed in (1, 2, 3) and claim[1] != "+" and claim[0] == "is" and claim[2] != "1 5"
    spell = "The rate {} {}{}{} today.".format

    assert holds(spell(*claim), spell(*claim))
    assert not holds(spell(*claim), "".join(altered[1:]) if is_short else spell(*altered))


@given(st.text(), st.text())
def test_any_text_can_be_sought_in_any_other(source, quote):
    folded = fold(source + quote)
    for each in Quote.readings(quote):
        assert all(0 <= a < b <= len(folded) for a, b in each.spans_in(folded, key_of(folded)))


def test_a_quote_may_start_within_unspaced_words_but_not_within_their_numbers():
    assert holds("ភាសាខ្មែរ", "ខ្មែរ")
    assert holds("ราคา๑๒๐บาท", "๑๒๐บาท")
    assert not holds("ราคา๑๒๐บาท", "๒๐บาท")
