"""The problems that the GPU benchmark runs. Shapes are (M, N, K)."""

import numpy as np

Shape = tuple[int, int, int]

LADDER_SHAPE = (3328, 4096, 4096)
HEADLINE_SHAPES = [(4096, 4096, 4096), (8192, 8192, 8192), LADDER_SHAPE, (3264, 3072, 1536)]
UNSEEN_SEED = 2028  # the tile choice was fitted on seeds 1 to 8

# By label: a course kernel and its parameters. Naming any trait selects the portable template.
LADDER: dict[str, tuple[str, dict]] = {
    "naive": ("naive", {}),
    "lds_tiled": ("lds_tiled", {}),
    "mfma_32x32x8": ("mfma_32x32x8", {}),
    "padding_k_first": ("padding_k_first", {}),
    "padding_k_first, only A padded": ("padding_k_first", {"padding": "a"}),
    "mfma_16x16x16": ("mfma_16x16x16", {}),
    "mfma_16x16x16, only A padded": ("mfma_16x16x16", {"padding": "a"}),
    "xor_swizzle": ("xor_swizzle", {}),
    "pipelined, portable template": ("pipelined", {"epilogue": "cshuffle"}),
    "pipelined": ("pipelined", {}),
}


def random_shapes(seed: int, count: int = 20) -> list[Shape]:
    """Each size is log-uniform from 256 to 12,288. N and K are multiples of 64, and M of 8."""
    sizes = np.exp(np.random.default_rng(seed).uniform(np.log(256), np.log(12288), (count, 3)))
    return [(round(m / 8) * 8, round(n / 64) * 64, round(k / 64) * 64) for m, n, k in sizes]


def grouped(seed: int = 0) -> dict[str, list[Shape]]:
    random = np.random.default_rng(seed)

    def uneven(rows: int, experts: int) -> list[int]:
        return random.multinomial(rows, random.dirichlet(np.full(experts, 2.0))).tolist()

    def up_to(most: int, step: int) -> int:
        return step * int(random.integers(1, most // step + 1))

    return {
        "8 growing groups": [(256 + 256 * i, 256 + 512 * i, 512 + 384 * i) for i in range(8)],
        "64 experts, K=512": [(m, 2048, 512) for m in uneven(16384, 64)],
        "8 experts, K=4096": [(m, 4096, 4096) for m in uneven(8192, 8)],
        "128 small groups": [(up_to(511, 1), up_to(1024, 64), up_to(704, 64)) for _ in range(128)],
    }
