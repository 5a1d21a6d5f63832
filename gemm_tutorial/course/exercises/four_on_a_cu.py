from ..exercise import Budget, Mistake
from ..kinds import GemmExercise

M, N, K = 64, 128, 256
WAVES = (M // 64) * (N // 64) * 4

EXERCISE = GemmExercise(
    lesson=2,
    title="Four workgroups on a CU",
    tile=(64, 64, 128),
    block=256,
    shapes=((M, N, K), (192, 64, 128)),
    advice="BK must divide 128, since this kernel does not guard the edge of K.",
    budgets=(
        Budget(
            "Workgroups per CU",
            lambda report: report.occupancy.workgroups_per_cu,
            at_least=4,
            advice="Each may have a quarter of the CU's 64 KiB of LDS, and 128 registers.",
        ),
        Budget(
            "Bytes loaded for each multiply-add",
            lambda report: report.counts.global_load_bytes / (M * N * K),
            at_most=1 / 16,
            advice="Keep both tiles in LDS, so that a workgroup loads each element once.",
        ),
        Budget(
            "Barriers for each 64 of K",
            lambda report: report.counts.barriers / WAVES / (K // 64),
            at_most=2,
            advice="Shorter steps save LDS, but need more barriers. What else shrinks a tile?",
        ),
    ),
    hints=(
        "Work out the bytes in the two tiles. How many workgroups can share 64 KiB?",
        "The tiles must shrink to a quarter. BK can give you a half. Do they need to be floats?",
        "Use `half` tiles with `BK = 64`. A and B are halves, so nothing is lost.",
    ),
    mistakes=(
        Mistake(
            "only shortens the step",
            {"BK = 64": "BK = 32", "__shared__ half": "__shared__ float"},
            says="more barriers",
        ),
        Mistake("only narrows the type", {"BK = 64": "BK = 128"}, says="a quarter"),
        Mistake("takes a step that does not divide K", {"BK = 64": "BK = 48"}, says="must divide"),
    ),
)
