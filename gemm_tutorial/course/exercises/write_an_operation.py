from ..exercise import Budget, Mistake
from ..kinds import GroupedExercise

HARNESS = """\
struct Small : DefaultConfig {
    using Op = Operation;
    static constexpr int BM = 32, BN = 32, BK = 32;
};
__global__ __launch_bounds__(256) void grouped(const Group<half>* groups, int group_count) {
    Lds<Small>& lds = workgroup_memory<Lds<Small>>();
    groups = unchanging(groups);
    const auto& group = groups[find_group(groups, group_count, blockIdx.x)];
    const WorkItem<Small> work(group, blockIdx.x - group.first_tile);
    WaveTile<Small> wave;
    main_loop(work, wave, lds.buffers);
    epilogue(work, wave, lds.epilogue);
}
"""

EXERCISE = GroupedExercise(
    lesson=13,
    title="Write an operation",
    harness=HARNESS,
    tile=(32, 32, 32),
    block=256,
    shapes=(((40, 72, 48), (0, 32, 16), (5, 40, 0)), ((1, 8, 104), (64, 32, 8))),
    options={
        "d_count": 3,
        "op": "fmaxf(c * d0 + d1, 0.1f * (c * d0 + d1)) + d2",
        "multiples": (1, 8, 8),
    },
    advice="Take the three steps in order, and keep every value a float: the epilogue rounds once.",
    budgets=(
        Budget(
            "Instructions on 64-bit floats",
            lambda report: sum(
                each.counts.instructions for each in report.instructions if "f64" in each.mnemonic
            ),
            at_most=0,
            advice="In C++, 0.1 is a double, and makes a double of whatever it meets. Write 0.1f.",
        ),
    ),
    hints=(
        "`DCount` tells the epilogue how many Ds to load. It then passes that many after `c`.",
        "The operator becomes `operator()(float c, float d0, float d1, float d2)`.",
        "With `const float x = c * d0 + d1;`, the leaky ReLU is `x > 0 ? x : 0.1f * x`.",
    ),
    mistakes=(
        Mistake(
            "rounds on the way", {"= c * d0 + d1": "= float(half(c * d0)) + d1"}, says="rounds once"
        ),
        Mistake("writes the slope as a double", {"0.1f": "0.1"}, says="Write 0.1f"),
        Mistake(
            "adds the residual on one side only",
            {"(x > 0 ? x : 0.1f * x)": "x > 0 ? x : 0.1f * x"},
            says="in order",
        ),
    ),
)
