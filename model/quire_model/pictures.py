"""How large a picture of a region is, which the front states before a worker has drawn it."""

from quire_model.geometry import Box

MAX_ZOOM = 8.0  # 576 dpi. Past that, a small crop gains bytes and no detail.


def zoom_for(region: Box, max_dimension: int) -> float:
    return min(max_dimension / max(region.width, region.height), MAX_ZOOM)


def pixel_size(region: Box, zoom: float) -> tuple[int, int]:
    return max(1, round(region.width * zoom)), max(1, round(region.height * zoom))
