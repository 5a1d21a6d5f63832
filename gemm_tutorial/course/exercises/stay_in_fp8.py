from ..exercise import Budget, Mistake
from ..kinds import GemmExercise

_WAVE_STEPS = 2 * 4 * 3  # in the first shape: workgroups, their waves, and steps along K

EXERCISE = GemmExercise(
    lesson=15,
    title="Stay in fp8",
    tile=(64, 64, 64),
    block=256,
    shapes=((64, 128, 192), (192, 128, 64)),
    options={"dtype": "fp8"},
    advice="The tile, the MFMA and the copy must all agree that an element is an fp8, so that "
    "a chunk holds 16.",
    budgets=(
        Budget(
            "MFMAs by a wave in each step",
            lambda report: report.counts.mfmas / _WAVE_STEPS,
            at_most=4,
            advice="An fp8 MFMA goes twice as far along K.",
        ),
        Budget(
            "Global loads by a wave in each step",
            lambda report: report.counts.global_loads / _WAVE_STEPS,
            at_most=2,
            advice="One 16-byte load for each lane now covers a whole tile.",
        ),
        Budget(
            "LDS read conflict cycles",
            lambda report: report.counts.lds_read_conflict_cycles,
            at_most=0,
            advice="The swizzle is made for 16-byte reads, which takes a warp tile of 32x32x32.",
        ),
    ),
    hints=(
        "Both `LdsTile` and `Mma` take the element's type, and `fp8` will do for either.",
        "Nothing needs converting, so copy `Bits<16>`. How many lanes does a row of 64 bytes take, "
        "and how many passes does the tile?",
        "Use `row = threadIdx.x / 4` and `k = threadIdx.x % 4 * 16`, in one pass. For 16-byte "
        "fragment reads, choose `Mma<fp8, 32, 32, 32>`.",
    ),
    mistakes=(
        Mistake("still copies eight elements", {"Bits<16>": "Bits<8>"}, says="chunk holds 16"),
        Mistake(
            "multiplies the bytes as bf8",
            {"Mma<fp8": "Mma<bf8", "LdsTile<fp8": "LdsTile<bf8"},
            says="are wrong",
        ),
        Mistake("keeps the warp tile's K", {"32, 32, 32>": "32, 32, 16>"}, says="16-byte reads"),
    ),
)
