"""Which kind of file a request calls for."""

from typing import Literal, NamedTuple

from quire_services.projects.categories import HIGH_CONFIDENCE_HITS, Confidence, keywords_in
from quire_services.projects.records import Shape

OutputFormat = Literal["markdown", "docx", "excel"]


class _Cues(NamedTuple):
    tool: str
    suits: str
    names: str
    keywords: str


# Names are checked in this order, and a tie of keywords goes to the earlier format.
_CUES: dict[OutputFormat, _Cues] = {
    "markdown": _Cues(
        "create-markdown",
        "technical readers",
        "markdown, md, readme",
        "api, architecture, changelog, cli, code, configuration, database, deployment, developer, "
        "developers, documentation, endpoint, endpoints, github, implementation, installation, "
        "integration, library, repository, runbook, schema, sdk, setup, spec, specification, "
        "technical, tutorial",
    ),
    "docx": _Cues(
        "create-doc",
        "stakeholders",
        "docx, word document, word doc, word file, word format, word report, microsoft word, "
        "ms word, in word, as word, to word",
        "agreement, board, brief, business, client, clients, contract, executive, executives, "
        "formal, investor, investors, legal, letter, management, meeting, memo, minutes, official, "
        "policy, presentation, print, proposal, report, stakeholder, stakeholders, whitepaper",
    ),
    "excel": _Cues(
        "create-excel",
        "figures",
        "excel, xlsx, xls, spreadsheet, workbook",
        "budget, calculate, calculation, calculations, columns, costs, csv, data, expenses, "
        "figures, financial, forecast, formula, formulas, inventory, kpi, kpis, ledger, metrics, "
        "numbers, prices, pricing, revenue, rows, sales, statistics, table, totals, tracker",
    ),
}

# A PDF that is only mentioned is more often the source than the result.
_ASKS_FOR_PDF = ("make a pdf", "create a pdf", "write a pdf", "as a pdf", "as pdf", "to pdf")


class Advice(Shape, kw_only=True):
    format: OutputFormat
    doc_type: str
    confidence: Confidence
    reason: str
    matched_keywords: list[str]
    suggested_tool: str


def advise(query: str, title: str = "", content: str = "") -> Advice:
    # A format that the content only mentions must not beat one that the user asks for.
    for text in (query, title, content):
        for output, cues in _CUES.items():
            if named := keywords_in(text, cues.names.split(", ")):
                return _advice(output, "high", f'The request names "{named[0]}".', named)
    if named := keywords_in(query, _ASKS_FOR_PDF):
        return _advice("docx", "high", 'For a PDF, pass format: "pdf" to create-doc.', named)
    text = f"{query}\n{title}\n{content}"
    hits = {output: keywords_in(text, cues.keywords.split(", ")) for output, cues in _CUES.items()}
    best = max(hits, key=lambda output: len(hits[output]))
    count = len(hits[best])
    if not count:
        return _advice(best, "low", "Nothing points to a format; Markdown is the simplest.", [])
    confidence: Confidence = (
        "high" if count >= HIGH_CONFIDENCE_HITS else "medium" if count > 1 else "low"
    )
    return _advice(best, confidence, f"The wording points to {_CUES[best].suits}.", hits[best])


def _advice(output: OutputFormat, confidence: Confidence, reason: str, hits: list[str]) -> Advice:
    for_markdown = "explanatory" if confidence == "high" else "concise"
    return Advice(
        format=output,
        doc_type={"docx": "formal", "excel": "scientific", "markdown": for_markdown}[output],
        confidence=confidence,
        reason=reason,
        matched_keywords=hits,
        suggested_tool=_CUES[output].tool,
    )
