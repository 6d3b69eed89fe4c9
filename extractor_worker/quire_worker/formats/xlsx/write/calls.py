"""What Excel's functions take: how many arguments, which must be cells, and which may be ranges."""

from collections.abc import Callable, Collection

from quire_worker.formats.xlsx.compute import engine
from quire_worker.formats.xlsx.formulas import LOST, Call, Name, Reference, TableReference
from quire_worker.formats.xlsx.syntax import (
    APPLIED,
    CONSTANTS,
    MAX_ARGUMENTS,
    OMITTED,
    RANGE,
    SPILL,
    UNION,
    Term,
)

_ALL = range(MAX_ARGUMENTS)
_EVEN, _ODD = _ALL[::2], _ALL[1::2]
_DATABASE = "DAVERAGE DCOUNT DCOUNTA DGET DMAX DMIN DPRODUCT DSTDEV DSTDEVP DSUM DVAR DVARP"


def _by_function(table: dict[str, Collection[int]]) -> dict[str, Collection[int]]:
    return {function: numbers for names, numbers in table.items() for function in names.split()}


# For the functions whose counts the engine does not state, or states too widely.
_COUNTS = _by_function({
    "NOW TODAY": [0],
    "COLUMN ROW SHEET SHEETS": [0, 1],
    """AREAS COLUMNS COUNTBLANK DATEVALUE DAY FORMULATEXT HOUR ISFORMULA ISOMITTED ISOWEEKNUM ISREF
    MDETERM MINUTE MINVERSE MONTH N PHONETIC ROWS SECOND T TRANSPOSE TYPE VALUE YEAR""": [1],
    "BYCOL BYROW CELL INDIRECT IRR WEEKDAY WEEKNUM": [1, 2],
    "NUMBERVALUE TOCOL TOROW TRIMRANGE UNIQUE": [1, 2, 3],
    "GROWTH LINEST LOGEST SORT TREND": range(1, 5),
    "AND COUNT OR SUMPRODUCT": range(1, 256),
    """CHISQ.TEST CHITEST CORREL COUNTIF COVAR COVARIANCE.P COVARIANCE.S DAYS EDATE EOMONTH F.TEST
    FREQUENCY FTEST FVSCHEDULE IFERROR IFNA INTERCEPT LARGE MMULT PEARSON PERCENTILE PERCENTILE.EXC
    PERCENTILE.INC PERCENTOF QUARTILE QUARTILE.EXC QUARTILE.INC RSQ SLOPE SMALL STEYX SUMX2MY2
    SUMX2PY2 SUMXMY2 TEXT TRIMMEAN""": [2],
    """AVERAGEIF DAYS360 DROP FILTER IF LOOKUP MATCH NETWORKDAYS PERCENTRANK PERCENTRANK.EXC
    PERCENTRANK.INC RANK RANK.AVG RANK.EQ REDUCE REGEXTEST SCAN SUMIF TAKE WORKDAY WRAPCOLS WRAPROWS
    XIRR YEARFRAC Z.TEST ZTEST""": [2, 3],
    "EXPAND INDEX NETWORKDAYS.INTL REGEXEXTRACT WORKDAY.INTL XMATCH": [2, 3, 4],
    "TEXTSPLIT": range(2, 7),
    "CHOOSE CHOOSECOLS CHOOSEROWS GETPIVOTDATA MAP SORTBY": range(2, 256),
    "COUNTIFS IFS": _EVEN[1:],
    f"""DATE DATEDIF FORECAST FORECAST.LINEAR MAKEARRAY MIRR TBILLEQ TBILLPRICE TBILLYIELD XNPV
    {_DATABASE}""": [3],
    "COUPDAYBS COUPDAYS COUPDAYSNC COUPNCD COUPNUM COUPPCD HLOOKUP PROB VLOOKUP": [3, 4],
    "OFFSET REGEXREPLACE": [3, 4, 5],
    "XLOOKUP": range(3, 7),
    "AGGREGATE SWITCH TEXTJOIN": range(3, 256),
    "AVERAGEIFS LET MAXIFS MINIFS SUMIFS": _ODD[1:],
    "SERIESSUM T.TEST TTEST": [4],
    "ACCRINTM DISC INTRATE PRICEDISC RECEIVED YIELDDISC": [4, 5],
    "DURATION MDURATION PRICEMAT YIELDMAT": [5, 6],
    "AMORDEGRC AMORLINC PRICE YIELD": [6, 7],
    "ACCRINT": [6, 7, 8],
})  # fmt: skip

# Excel refuses anything here that is not cells. Arguments count from 0.
_NEED_CELLS = _by_function({
    "AREAS COLUMN COUNTBLANK COUNTIF FORMULATEXT ISFORMULA OFFSET ROW": [0],
    "CELL RANK RANK.AVG RANK.EQ": [1],
    f"AVERAGEIF SUMIF {_DATABASE}": [0, 2],
    "COUNTIFS": _EVEN,
    "AVERAGEIFS MAXIFS MINIFS SUMIFS": {0, *_ODD},
    "SUBTOTAL": _ALL[1:],
})  # fmt: skip

# A range here means the same in any formula. Elsewhere it needs an array formula.
_TAKE_RANGES = _by_function({
    """AND AVERAGE AVERAGEA COLUMNS CONCAT CORREL COUNT COUNTA INTERCEPT MAX MEDIAN MIN MODE OR
    PRODUCT ROWS SLOPE STDEV STDEV.P STDEV.S SUM SUMPRODUCT VAR VAR.P VAR.S""": _ALL,
    "INDEX IRR LARGE PERCENTILE PERCENTILE.INC QUARTILE QUARTILE.INC SMALL": [0],
    "HLOOKUP MATCH VLOOKUP XMATCH": [1],
    "XIRR": [0, 1],
    "LOOKUP XLOOKUP XNPV": [1, 2],
    "NPV": _ALL[1:],
    "AGGREGATE": [2],
    "TEXTJOIN": _ALL[2:],
}) | {name: at for name, at in _NEED_CELLS.items() if name not in ("ROW", "COLUMN")}  # fmt: skip

_GIVE_CELLS = frozenset(
    """ANCHORARRAY CHOOSE DROP IF IFS INDEX INDIRECT LET OFFSET REDUCE SINGLE SWITCH TAKE TRIMRANGE
    XLOOKUP""".split()
)
_GIVE_ARRAYS = frozenset(
    """ANCHORARRAY BYCOL BYROW CHOOSECOLS CHOOSEROWS DROP EXPAND FILTER FREQUENCY GROUPBY GROWTH
    HSTACK LAMBDA LINEST LOGEST MAKEARRAY MAP MINVERSE MMULT MODE.MULT MUNIT PIVOTBY RANDARRAY
    REDUCE REGEXEXTRACT SCAN SEQUENCE SORT SORTBY STOCKHISTORY TAKE TEXTSPLIT TOCOL TOROW TRANSPOSE
    TREND TRIMRANGE UNIQUE VSTACK WRAPCOLS WRAPROWS""".split()
)

# Gives the rows and columns of what a name or a table's part stands for. None if it is no range.
Size = tuple[int, int]
Measure = Callable[[Name | TableReference], Size | None]
_ONE, _UNKNOWN = (1, 1), (2, 2)


def check_calls(tree: Term, known_names: Collection[str]) -> None:
    """Raise ValueError for what Excel would refuse. `known_names` are in lower case."""
    for head, operands in tree.walk():
        if head in (RANGE, UNION, SPILL):
            if not all(_gives_cells(term) and _is_known(term, known_names) for term in operands):
                raise ValueError(
                    "only cells can be joined into a range. Give both ends, as in B2:B100, or "
                    "whole columns, as in B:B"
                )
        elif isinstance(head, Call) and head.name.lower() not in known_names:
            _check_count(head.function, len(operands))
            for number, term in enumerate(operands):
                if number in _NEED_CELLS.get(head.function, ()) and not _gives_cells(term):
                    raise ValueError(
                        f"argument {number + 1} of {head.function} must be a range of cells, not "
                        "a calculation. Use a helper column, or SUMPRODUCT"
                    )


def needs_array(tree: Term, measure: Measure) -> bool:
    """Tell whether Excel would cut a range down to one cell unless told that this is an array."""
    if _size(tree, measure) != _ONE:
        return True
    for head, operands in tree.walk():
        function = head.function if isinstance(head, Call) else ""
        if function in _GIVE_ARRAYS or head == SPILL:
            return True
        taken = _ALL if head in (RANGE, UNION) else _TAKE_RANGES.get(function, ())
        if any(n not in taken and _size(it, measure) != _ONE for n, it in enumerate(operands)):
            return True
    return False


def _check_count(function: str, count: int) -> None:
    allowed = _COUNTS.get(function)
    if allowed is None:
        fewest, most, _ = engine.signature(function) or (0, None, False)
        allowed = range(fewest, (MAX_ARGUMENTS if most is None else most) + 1)
    if count not in allowed:
        first = list(allowed)[:4]
        wanted = ", ".join(map(str, first[:3])) + (", …" if len(first) > 3 else "")
        if len(first) > 3 and first[1] == first[0] + 1:
            wanted = f"{first[0]} to {max(allowed)}"
        elif 1 < len(first) <= 3:
            wanted = " or ".join(wanted.rsplit(", ", 1))
        raise ValueError(f"{function} takes {wanted} arguments, not {count}. Correct the call")


def _is_known(term: Term, known_names: Collection[str]) -> bool:
    return not isinstance(term.head, Name) or term.head.name.lower() in (*known_names, LOST.lower())


def _gives_cells(term: Term) -> bool:
    head = term.head
    if isinstance(head, Call):
        return head.function in _GIVE_CELLS or engine.signature(head.function) is None
    return not isinstance(head, str) or head in (RANGE, UNION, SPILL, APPLIED)


def _size(term: Term, measure: Measure) -> Size:
    """What a calculation gives counts as one value: its own operands are looked at in turn."""
    head, operands = term
    if isinstance(head, Reference):
        area = head.area  # `A$2:A2` is one cell only until it is copied down.
        grows = len(head.corners) > 1 and area.size == 1
        return (2, 1) if grows else (len(area.rows), len(area.columns))
    if isinstance(head, Name | TableReference):
        return measure(head) or _ONE
    if isinstance(head, str):
        return _UNKNOWN if head in (RANGE, UNION, CONSTANTS, SPILL) else _ONE
    if head.function == "INDEX":
        is_line = len(operands) == 2 and 1 in _size(operands[0], measure)
        is_whole = any(it.head in (OMITTED, "0") for it in operands[1:3])
        return _ONE if (is_line or len(operands) > 2) and not is_whole else _UNKNOWN
    if head.function == "XLOOKUP":
        return _ONE if 1 in _size(operands[2], measure) else _UNKNOWN
    if head.function == "OFFSET" and len(operands) == 3:
        return _size(operands[0], measure)
    return _UNKNOWN if head.function in ("OFFSET", "INDIRECT") else _ONE
