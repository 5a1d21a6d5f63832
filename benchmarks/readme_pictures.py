"""Redraws the README's simulated pictures: python benchmarks/readme_pictures.py"""

from pathlib import Path

import gemm_tutorial as gt
from gemm_tutorial import views

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"
DEVICE = "sim:mi300x"

layouts = {
    "plain rows": gt.course_kernel("padding_k_first", DEVICE, padding="none"),
    "padded rows": gt.course_kernel("padding_k_first", DEVICE),
}
(IMAGES / "banks.png").write_bytes(views.banks(layouts).png())
(IMAGES / "predicted-ladder.png").write_bytes(gt.plot(gt.ladder(device=DEVICE)).png())
