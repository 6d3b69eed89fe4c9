"""The six categories: the folder and preset of each, and the words that suggest it."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

import msgspec

MISC = "misc"
OTHER_FOLDER = "documents"
HIGH_CONFIDENCE_HITS = 3

Confidence = Literal["high", "medium", "low"]

_WORD = re.compile(r"[^\W_]+")


class Category(NamedTuple):
    folder: str
    preset: str
    keywords: str


# A tie goes to the earlier row.
CATEGORIES = {
    "contracts": Category(
        "contracts",
        "legal",
        "contract, agreement, nda, non-disclosure, service level agreement, sla, terms of service, "
        "termination, liability, indemnification, party, contractor, vendor, client, "
        "effective date, term, renewal",
    ),
    "technical": Category(
        "technical",
        "technical",
        "specification, api, architecture, technical, implementation, integration, sdk, library, "
        "endpoint, request, response, schema, database, model, module, function",
    ),
    "business": Category(
        "business",
        "business",
        "proposal, report, presentation, business, financial, marketing, strategy, planning, "
        "budget, forecast, revenue, profit",
    ),
    "legal": Category(
        "legal",
        "legal",
        "memorandum, opinion, compliance, regulation, statute, case law, precedent, litigation, "
        "regulatory, licensure, permit, certificate",
    ),
    "meeting": Category(
        "meetings",
        "professional",
        "meeting, agenda, minutes, discussion, decision, action item, attendees, stakeholder",
    ),
    "research": Category(
        "research",
        "professional",
        "research, analysis, whitepaper, case study, literature review, hypothesis, experiment, "
        "finding, conclusion, abstract",
    ),
}


class Classification(msgspec.Struct, frozen=True):
    category: str
    confidence: Confidence
    scores: dict[str, int]

    def top(self, count: int) -> list[tuple[str, int]]:
        return sorted(self.scores.items(), key=lambda score: -score[1])[:count]


def classify(text: str, title: str = "") -> Classification:
    spaced = _spaced(f"{title}\n{text}")
    scores = {
        name: sum(spaced.count(_spaced(keyword)) for keyword in category.keywords.split(", "))
        for name, category in CATEGORIES.items()
    }
    best = max(scores, key=scores.__getitem__)
    if not scores[best]:
        return Classification(MISC, "low", scores)
    confident = scores[best] >= HIGH_CONFIDENCE_HITS
    return Classification(best, "high" if confident else "medium", scores)


def keywords_in(text: str, keywords: Iterable[str]) -> list[str]:
    """Return those of `keywords` that stand in `text` as whole words, in any case."""
    spaced = _spaced(text)
    return [keyword for keyword in keywords if _spaced(keyword) in spaced]


def canonical(category: str) -> str:
    """Spell one of our categories as we do. Any other is the user's own, and stays."""
    name = category.strip()
    return name.lower() if name.lower() in (*CATEGORIES, MISC) else name


def folder_for(category: str) -> str:
    return CATEGORIES[category].folder if category in CATEGORIES else OTHER_FOLDER


def preset_for(category: str | None) -> str | None:
    known = CATEGORIES.get(canonical(category or ""))
    return known.preset if known else None


def _spaced(text: str) -> str:
    """Give each word a space of its own on both sides, so that a substring is whole words."""
    return f" {'  '.join(_WORD.findall(text.lower()))} "
