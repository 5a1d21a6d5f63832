from ..exercise import Budget, Mistake
from ..kinds import GemmExercise

M, N, K = 128, 96, 40
WAVE_STEPS = (M // 64) * (N // 96) * (K // 8)
FRAGMENT_BYTES = 32 * 8 * 2

EXERCISE = GemmExercise(
    lesson=3,
    title="Reuse the fragments",
    tile=(64, 96, 8),
    block=64,
    shapes=((M, N, K), (64, 192, 8)),
    advice="sums[i][j] pairs fragment i of A with fragment j of B, and they are 32 rows apart.",
    budgets=(
        Budget(
            "Fragments loaded for every six MFMAs",
            lambda report: report.counts.global_load_bytes / FRAGMENT_BYTES / WAVE_STEPS,
            at_most=5,
            advice="Some fragment is still loaded more than once.",
        ),
    ),
    hints=(
        "This is lesson 02's register tile, with a fragment in place of each number.",
        "Make the loop over k the outer one. At each k, the six MFMAs need only two fragments of A "
        "and three of B.",
        "Fill `Mfma::A a[2]` and `Mfma::B b[3]`, then `Mfma::multiply(a[i], b[j], sums[i][j])` "
        "for every i and j.",
    ),
    mistakes=(
        Mistake("pairs a[i] with b[i]", {"(a[i], b[j],": "(a[i], b[i],"}, says="C[0, 32]"),
        Mistake(
            "takes fragments one row apart",
            {"a_matrix, tile_row + i * 32": "a_matrix, tile_row + i"},
            says="32 rows apart",
        ),
        Mistake("gives multiply B before A", {"(a[i], b[j],": "(b[j], a[i],"}, says="wrong places"),
    ),
)
