from collections.abc import Iterator

import numpy as np

from ...dtypes import numpy_dtype
from ..exercise import Budget, Mistake
from ..kinds import KernelExercise, Trial

_OCP, _FNUZ = numpy_dtype("fp8", "gfx950"), numpy_dtype("fp8", "gfx942")


def trials(rng: np.random.Generator) -> Iterator[Trial]:
    """Halving is the only exact answer: no other scale fits both 448 and the least subnormal."""
    launches = {
        "every byte, in order": np.arange(256, dtype=np.uint8),
        "333 random bytes": rng.integers(256, size=333, dtype=np.uint8),
    }
    for label, ocp in launches.items():
        scale = float(rng.integers(1, 16)) / 64
        halved = (ocp.view(_OCP).astype(np.float32) / 2).astype(_FNUZ).view(np.uint8)
        arguments = {
            "ocp": ocp,
            "ocp_scale": scale,
            "fnuz": ~halved,
            "fnuz_scale": np.full(1, np.nan, np.float32),
            "n": len(ocp),
        }
        expected = {"fnuz": halved, "fnuz_scale": np.array([2 * scale])}
        yield Trial(label, -(-len(ocp) // 64), 64, arguments, expected)


EXERCISE = KernelExercise(
    lesson=15,
    title="OCP to FNUZ",
    trials=trials,
    advice="The lesson's table shows what the same bits mean in each format. In hexadecimal, 127 "
    "is 0x7F, 128 is 0x80 and 255 is 0xFF.",
    budgets=(
        Budget(
            "Conversions to or from float",
            lambda report: sum(i.mnemonic.startswith("v_cvt") for i in report.instructions),
            at_most=0,
            advice="Work on the bits: no number needs to be decoded.",
        ),
    ),
    hints=(
        "OCP reaches 448 and FNUZ only 240, so the bytes cannot keep their values. Look again at "
        "the lesson's table of bytes: what could they keep?",
        "Leave the bits alone, which halves each value, and make up for it in the scale. Three "
        "bytes need more care.",
        "0x80 must become 0. Both 0x7F and 0xFF must become 0x80. Double the scale.",
    ),
    mistakes=(
        Mistake(
            "halves the scale", {"2 * ocp_scale": "ocp_scale / 2"}, says="fnuz_scale[0] should"
        ),
        Mistake("keeps negative zero", {"bits == 0x80": "false"}, says="fnuz[128] should be 0"),
        Mistake(
            "knows only one NaN", {"(bits & 0x7f) == 0x7f": "bits == 0x7f"}, says="fnuz[255] should"
        ),
    ),
)
