"""Word's equations as LaTeX. Letters and operators stay the Unicode characters that they are."""

from quire_worker.ooxml.package import Xml, local_name
from quire_worker.ooxml.xml import M, W

_PATTERNS = {
    "f": r"\frac{<num>}{<den>}",
    "sSup": "<e>^{<sup>}",
    "sSub": "<e>_{<sub>}",
    "sSubSup": "<e>_{<sub>}^{<sup>}",
    "sPre": "{}_{<sub>}^{<sup>}<e>",
    "limLow": "<e>_{<lim>}",
    "limUpp": "<e>^{<lim>}",
    "func": "<fName> <e>",
    "bar": r"\overline{<e>}",
}
_ACCENTS = {
    "\u0303": "tilde",
    "\u0304": "bar",
    "\u0305": "bar",
    "\u0307": "dot",
    "\u0308": "ddot",
    "\u20d7": "vec",
}


def latex(node: Xml | None) -> str:
    if node is None or node.tag in (W + "del", W + "moveFrom"):
        return ""
    name = local_name(node)
    if name == "t":
        return node.text or ""
    if name == "f" and _setting(node, "type", "bar") == "noBar":
        return rf"{{{_part(node, 'num')} \atop {_part(node, 'den')}}}"
    if name in _PATTERNS:
        pieces = _PATTERNS[name].replace(">", "<").split("<")
        return "".join(_part(node, piece) if i % 2 else piece for i, piece in enumerate(pieces))
    match name:
        case "rad":
            degree = _part(node, "deg")
            return rf"\sqrt{f'[{degree}]' if degree else ''}{{{_part(node, 'e')}}}"
        case "nary":
            limits = (("_", _part(node, "sub")), ("^", _part(node, "sup")))
            scripts = "".join(f"{sign}{{{limit}}}" for sign, limit in limits if limit)
            return f"{_setting(node, 'chr', '∫')}{scripts} {_part(node, 'e')}"
        case "d":
            inside = _setting(node, "sepChr", "|").join(_parts(node, "e"))
            return _setting(node, "begChr", "(") + inside + _setting(node, "endChr", ")")
        case "acc":
            return rf"\{_ACCENTS.get(_setting(node, 'chr', ''), 'hat')}{{{_part(node, 'e')}}}"
        case "m":
            rows = r" \\ ".join(" & ".join(_parts(row, "e")) for row in node.iterfind(M + "mr"))
            return rf"\begin{{matrix}}{rows}\end{{matrix}}"
        case "eqArr" | "oMathPara":
            return r" \\ ".join(_parts(node, "e" if name == "eqArr" else "oMath"))
    return "".join([latex(child) for child in node])


def _part(node: Xml, name: str) -> str:
    return latex(node.find(M + name))


def _parts(node: Xml, name: str) -> list[str]:
    return [latex(child) for child in node.iterfind(M + name)]


def _setting(node: Xml, name: str, default: str) -> str:
    setting = node.find(f"{M}{local_name(node)}Pr/{M}{name}")
    return default if setting is None else setting.get(M + "val", default)
