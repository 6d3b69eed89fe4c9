"""What an engine gives back."""

import msgspec

from quire_model.geometry import Box


class Phrase(msgspec.Struct, gc=False):
    """Words on one line with no wide gap between them. The box is in the image's pixels."""

    text: str
    box: Box
    confidence: float
    words: "list[Phrase]" = []  # Empty if the engine does not place single words.


def mean_confidence(phrases: list[Phrase]) -> float:
    length = sum(len(phrase.text) for phrase in phrases)
    return sum(len(phrase.text) * phrase.confidence for phrase in phrases) / length if length else 0
