"""RapidOCR, whose models come in its wheel: OCR with no system program and no network."""

from functools import cache
from pathlib import Path
from typing import Any

from PIL import Image

from quire_model.geometry import Box
from quire_worker.ocr.phrases import Phrase

# Tesseract's codes for the languages whose letters the bundled model has.
LANGUAGES = frozenset(
    "afr aze bos cat ces chi_sim chi_tra cym dan deu eng est eus fil fin fra gle glg hrv hun ind "
    "isl ita jpn lat lav lit ltz mlt mri msa nld nor oci pol por que ron slk slv spa sqi srp_latn "
    "swa swe tur uzb".split()
)
# Longer sides. Finding the lines takes most of the memory, and needs less detail than reading.
MAX_DETECTED_PIXELS = 1504
MAX_READ_PIXELS = 3000


def knows(language: str) -> bool:
    return set(language.split("+")) <= LANGUAGES


def read(image: Image.Image, language: str, dpi: int) -> list[Phrase]:
    """One model reads all of its languages, at any resolution."""
    found = engine()(image.convert("RGB"), use_det=True, use_rec=True)
    if getattr(found, "txts", None) is None:
        return []
    return [
        Phrase(text.strip(), _box_of(corners), float(score))
        for corners, text, score in zip(found.boxes, found.txts, found.scores, strict=True)
    ]


def find_lines(image: Image.Image) -> list[Phrase]:
    """Find where text may stand, the likeliest place first, without reading it."""
    found = engine()(image.convert("RGB"), use_det=True, use_rec=False)
    if getattr(found, "boxes", None) is None:
        return []
    pairs = zip(found.boxes, found.scores, strict=True)
    lines = [Phrase("", _box_of(corners), float(score)) for corners, score in pairs]
    return sorted(lines, key=lambda line: -line.confidence)


def read_line(image: Image.Image, box: Box) -> Phrase:
    crop = image.crop((box.left, box.top, box.right + 1, box.bottom + 1)).convert("RGB")
    crop = crop.rotate(90, expand=True) if box.height > 2 * box.width else crop
    found = engine()(crop, use_det=False, use_rec=True)
    return Phrase("".join(found.txts or ()), box, float(max(found.scores or [0])))


def _box_of(corners: Any) -> Box:
    return Box(*map(float, (*corners.min(0), *corners.max(0))))


@cache
def engine() -> Any:
    import rapidocr

    # Naming the files keeps the library from ever trying to download them.
    models = Path(rapidocr.__file__).parent / "models"
    return rapidocr.RapidOCR(
        params={
            "Det.model_path": str(next(models.glob("*_det_*.onnx"))),
            "Rec.model_path": str(next(models.glob("*_rec_*.onnx"))),
            "Rec.rec_batch_num": 1,  # A batch is padded to its longest line, which wastes time.
            "Det.limit_type": "max",
            "Det.limit_side_len": MAX_DETECTED_PIXELS,
            "Global.max_side_len": MAX_READ_PIXELS,
            "Global.use_cls": False,  # The page is already upright.
            "Global.text_score": 0.0,
            "Global.log_level": "critical",
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,
            "EngineConfig.onnxruntime.inter_op_num_threads": 1,
        }
    )
