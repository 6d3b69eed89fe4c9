"""A displayed formula as LaTeX, so that a fraction or an exponent keeps its meaning.

It covers fractions, roots, binomials, limits and scripts, and declines what it cannot place.
"""

import re
import unicodedata
from collections.abc import Sequence
from itertools import groupby

import msgspec

from quire_model.geometry import Box
from quire_worker.formats.pdf.grouping import without

AXIS_EM = 0.25  # A fraction's bar lies this far above the baseline.
SCRIPT_SIZE_RATIO = 0.87
MAX_STACK_GAP_EM = 1.5  # From a bar or an operator to the baseline of what is stacked on it.
MIN_LINE_PITCH_EM = 1.1
MAX_BASELINE_WOBBLE_EM = 0.35
MAX_SCRIPT_DEPTH = 3

_COMMANDS = dict(
    pair.split(":")
    for pair in (
        "∑:sum ∏:prod ∫:int ⋃:bigcup ⋂:bigcap √:surd ∞:infty ∂:partial ∇:nabla ±:pm ∓:mp ×:times "
        "·:cdot ⋅:cdot ∘:circ ◦:circ ≤:leq ≥:geq ≠:neq ≈:approx ≡:equiv ∼:sim ≃:simeq ∝:propto "
        "≪:ll ≫:gg ∈:in ∉:notin ⊂:subset ⊆:subseteq ∪:cup ∩:cap ∅:emptyset ∀:forall ∃:exists "
        "→:to ⇒:Rightarrow ⊗:otimes ⊕:oplus ⌊:lfloor ⌋:rfloor ⌈:lceil ⌉:rceil ⟨:langle ⟩:rangle "
        "∆:Delta ℓ:ell ϕ:phi φ:varphi ϵ:epsilon ε:varepsilon λ:lambda Λ:Lambda µ:mu \\:setminus"
    ).split()
)
_PLAIN = {"−": "-", "∗": "*", "′": "'", **{character: "\\" + character for character in "{}%#&$_"}}
_GREEK = re.compile(r"GREEK (SMALL|CAPITAL) LETTER ([A-Z]+)")
_FUNCTION = re.compile(r"(?<![\\A-Za-z])(sin|cos|tan|log|ln|exp|lim|max|min|det)(?![a-z])")
_ENDS_IN_COMMAND = re.compile(r"\\[A-Za-z]+$")
_TALL = frozenset("()[]{}|∫√")  # Their baselines are anywhere.
_TAKES_LIMITS = ("∑", "∏", "⋃", "⋂")


class Symbol(msgspec.Struct, gc=False):
    """A character, or a part of the formula that is already written."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    written: bool = False
    blackboard: bool = False

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2


def formula_latex(symbols: Sequence[Symbol], bars: Sequence[Box]) -> str | None:
    """Return one formula's characters, with the rules drawn among them, as LaTeX.

    None means that something is stacked in a way that is not understood.
    """
    em = max((s.size for s in symbols if s.text.isalnum() or s.text == "="), default=0.0)
    remaining = [msgspec.structs.replace(s, size=min(s.size, em)) for s in symbols]
    for bar in sorted(bars, key=lambda bar: bar.width):
        remaining = _fold_bar(remaining, bar)
    for operator in [symbol for symbol in remaining if symbol.text in _TAKES_LIMITS]:
        remaining = _fold_limits(remaining, operator)
    for opener in [symbol for symbol in remaining if symbol.text == "("]:
        remaining = _fold_binomial(remaining, opener)
    lines = _lines(remaining, em)
    if not lines or not all(map(_is_legible, symbols)):
        return None
    written = " \\\\\n".join(map(_write, lines))
    return _FUNCTION.sub(r"\\\1 ", written).replace(" _", "_").replace(" ^", "^").strip()


def _is_legible(symbol: Symbol) -> bool:
    """Fonts of large symbols give them the codes of quotes, controls and accented letters."""
    return (
        symbol.text.isprintable()
        and not ("À" <= symbol.text <= "ɏ" and symbol.text not in "×÷")
        and symbol.text not in '"#'
    )


def _fold_bar(symbols: list[Symbol], bar: Box) -> list[Symbol]:
    """Make one symbol of a fraction or a root."""
    y = bar.center_y
    near = [s for s in symbols if bar.left <= s.middle <= bar.right]
    above = [s for s in near if 0 <= y - s.baseline < (MAX_STACK_GAP_EM - AXIS_EM) * s.size]
    below = [s for s in near if 0 < s.baseline - y < (MAX_STACK_GAP_EM + s.written / 2) * s.size]
    if not below:
        return symbols
    size = max(symbol.size for symbol in below)
    sign = next(
        (s for s in symbols if s.text == "√" and abs(s.right - bar.left) < 0.3 * size), None
    )
    if sign:
        baseline = max(below, key=lambda symbol: symbol.size).baseline
        folded = Symbol(f"\\sqrt{{{_write(below)}}}", sign.left, bar.right, baseline, size, True)
        return [*without(symbols, [sign, *below]), folded]
    if not above:
        return symbols
    text = f"\\frac{{{_write(above)}}}{{{_write(below)}}}"
    size = max(symbol.size for symbol in symbols)
    folded = Symbol(text, bar.left, bar.right, y + AXIS_EM * size, size, True)
    return [*without(symbols, above + below), folded]


def _fold_limits(symbols: list[Symbol], operator: Symbol) -> list[Symbol]:
    em = operator.size
    small = [
        symbol
        for symbol in symbols
        if symbol.size < SCRIPT_SIZE_RATIO * em
        and operator.left - 0.6 * em < symbol.middle < operator.right + 0.6 * em
    ]
    upper = [s for s in small if 0.9 * em < operator.baseline - s.baseline < 1.9 * em]
    lower = [s for s in small if 0.8 * em < s.baseline - operator.baseline < 1.9 * em]
    text = _spelt(operator) + "".join(
        f"{mark}{{{_write(limit)}}}" for mark, limit in (("_", lower), ("^", upper)) if limit
    )
    folded = msgspec.structs.replace(operator, text=text, written=True)
    return [*without(symbols, [operator, *upper, *lower]), folded]


def _fold_binomial(symbols: list[Symbol], opener: Symbol) -> list[Symbol]:
    y, em = opener.baseline, opener.size
    level = [s for s in symbols if s.left > opener.middle and abs(s.baseline - y) < 0.3 * em]
    closer = min(level, key=lambda symbol: symbol.left, default=None)
    if closer is None or closer.text != ")":
        return symbols
    inside = [s for s in symbols if opener.right < s.middle < closer.left]
    upper = [s for s in inside if 0 < y - s.baseline < em]
    lower = [s for s in inside if 0 < s.baseline - y < em]
    if not upper or not lower:
        return symbols
    text = f"\\binom{{{_write(upper)}}}{{{_write(lower)}}}"
    folded = Symbol(text, opener.left, closer.right, y, em, True)
    return [*without(symbols, [opener, closer, *upper, *lower]), folded]


def _lines(symbols: list[Symbol], em: float) -> list[list[Symbol]] | None:
    full_size = [s for s in symbols if s.size >= SCRIPT_SIZE_RATIO * em and s.text not in _TALL]
    baselines: list[float] = []
    for y in sorted(symbol.baseline for symbol in full_size):
        if not baselines or y - baselines[-1] > MIN_LINE_PITCH_EM * em:
            baselines.append(y)
        elif y - baselines[-1] > MAX_BASELINE_WOBBLE_EM * em:
            return None
    lines: dict[float, list[Symbol]] = {y: [] for y in baselines}
    for symbol in symbols if lines else ():
        nearest = min(lines, key=lambda y: abs(y - symbol.baseline))
        if abs(nearest - symbol.baseline) > MAX_STACK_GAP_EM * em:
            return None
        lines[nearest].append(symbol)
    return list(lines.values())


def _write(symbols: Sequence[Symbol], depth: int = 0) -> str:
    """Write one line, taking each run of smaller symbols as the scripts of what precedes it."""
    ordered = sorted(symbols, key=lambda symbol: symbol.left)
    em = max((symbol.size for symbol in ordered), default=0.0)
    least = SCRIPT_SIZE_RATIO * em if depth < MAX_SCRIPT_DEPTH else 0.0
    text, base, reach = "", None, float("inf")
    for is_script, group in groupby(ordered, key=lambda symbol: symbol.size < least):
        run = list(group)
        if is_script and base:
            level = base.baseline - 0.1 * em
            lower = [symbol for symbol in run if symbol.baseline >= level]
            upper = [symbol for symbol in run if symbol.baseline < level]
            text += _script("_", lower, depth) + _script("^", upper, depth)
            reach = max(symbol.right for symbol in run)
            continue
        for base in run:
            spelt = _spelt(base)
            wide = (
                base.left - reach
                > (0.2 if spelt[0].isalpha() and text[-1:].isalpha() else 0.6) * em
            )
            if wide or (spelt[0].isalpha() and _ENDS_IN_COMMAND.search(text[-16:])):
                text += " "
            text, reach = text + spelt, base.right
    return text


def _script(mark: str, symbols: list[Symbol], depth: int) -> str:
    text = _write(symbols, depth + 1)
    return f"{mark}{{{text}}}" if text.strip("'") else text


def _spelt(symbol: Symbol) -> str:
    if symbol.written:
        return symbol.text
    if symbol.blackboard and symbol.text.isalpha():
        return f"\\mathbb{{{symbol.text}}}"
    # Word sets mathematics in Unicode's own italic letters.
    text = unicodedata.normalize("NFKC", symbol.text) if symbol.text > "\uffff" else symbol.text
    if text in _COMMANDS:
        return "\\" + _COMMANDS[text]
    if greek := _GREEK.fullmatch(unicodedata.name(text[0], "")):
        return "\\" + (greek[2].lower() if greek[1] == "SMALL" else greek[2].title())
    return _PLAIN.get(text, text)
