"""What each sign of a heading is worth, in points. `python -m benchmarks.headings` fits them."""

THRESHOLD = 2.25  # Bold type alone is not quite enough.

WEIGHTS = {
    # The type, beside the body's.
    "huge": 3.0,
    "large": 2.1,
    "larger": 0.9,
    "smaller": -0.5,
    "tiny": -2.0,
    "bold": 2.0,
    "other_face": 0.8,
    "capitals": 1.1,
    "small_capitals": 0.5,
    "coloured": 0.9,
    "underlined": 1.0,
    "symbols": -2.0,
    # A few words in modest type, set off before prose.
    "alone": 0.9,
    "plain_and_alone": 1.0,
    "title_case_alone": 0.7,
    # The words.
    "number": 0.9,
    "subsection_number": 1.4,
    "division": 0.9,
    "full_stop": -1.3,
    "stop_after_title": -0.65,
    "comma_at_end": -2.5,
    "colon_at_end": -0.25,
    "lower_case_start": -1.5,
    "many_commas": -1.0,
    "long": -0.7,
    "very_long": -1.0,
    "many_lines": -0.4,
    "particulars": -3.0,
    "label_and_value": -1.0,
    "quoted_or_equation": -1.5,
    "mostly_digits": -1.5,
    "bullet": -2.0,
    # The place on the page.
    "centred": 0.4,
    "more_space_above": 0.6,
    "set_off": 0.55,
    "crowded": -0.6,
    "wide_gap": -2.5,
    "marginal": -2.5,
    # The paragraphs around it.
    "last": -1.0,
    "in_contents": -4.0,
    "over_an_address": -2.5,
    "like_its_prose": -0.7,
    "has_a_twin": -0.25,
    "in_a_run": -1.4,
    "under_a_title": -1.0,
    "kicker": -1.0,
}
