from ..exercise import Budget, Mistake
from ..kinds import GemmExercise

EXERCISE = GemmExercise(
    lesson=6,
    title="Swizzle longer rows",
    tile=(32, 32, 64),
    block=256,
    shapes=((32, 64, 192), (96, 32, 64)),
    advice="Move whole chunks, and give each a place of its own inside its row.",
    budgets=(
        Budget(
            "LDS conflict cycles",
            lambda report: report.counts.lds_conflict_cycles,
            at_most=0,
            advice="A group of lanes reads from eight rows, so those need eight different keys.",
        ),
        Budget(
            "Bytes of LDS",
            lambda report: report.lds_bytes,
            at_least=2 * 32 * 64 * 2,
            at_most=2 * 32 * 64 * 2,
            advice="Keep both tiles in LDS, with no padding.",
        ),
    ),
    hints=(
        "How many rows make a line of 128 bytes now? Try your idea in `views.chunk_map`, with "
        "`chunks=8`.",
        "A row is a line, so the key is `row % 8`. It applies to the chunk's number, not to k.",
        "The chunk's place is `k / Chunk ^ (row % 8)`. Multiply that by `Chunk`, and add the "
        "row's start and `k % Chunk`.",
    ),
    mistakes=(
        Mistake(
            "keeps two rows to a line", {"(row % 8)": "(row / 2 % 8)"}, says="eight different keys"
        ),
        Mistake("does not wrap the key", {"(row % 8)": "row"}, says="inside its row"),
        Mistake(
            "shuffles elements, not chunks",
            {"(k / Chunk ^ (row % 8)) * Chunk + k % Chunk": "(k ^ (row % 8))"},
            says="whole chunks",
        ),
    ),
)
