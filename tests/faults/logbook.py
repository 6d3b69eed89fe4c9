"""Documents in which every page says which it is, so that a wrong answer shows."""

import re

from fixtures.parts import TIDES, write_prose
from fixtures.sheet import Pdf
from tests.support.office import docx, p, xlsx


def entry(ship, day):
    return f"The {ship} came in on day {day}."


def logbook(ship, days=3):
    pdf = Pdf()
    for day in range(1, days + 1):
        write_prose(pdf.sheet(), TIDES, entry(ship, day), y=200 + 20 * (day % 17))
    return bytes(pdf)


def letter(ship):
    return docx(p(entry(ship, 1)))


def ledger(ship):
    return xlsx(lambda book, sheet: sheet.write("A1", entry(ship, 1)))


def entries_in(text):
    return re.findall(r"The \w+ came in on day \d+\.", text)


def all_entries(ship, days=3):
    return [entry(ship, day) for day in range(1, days + 1)]
