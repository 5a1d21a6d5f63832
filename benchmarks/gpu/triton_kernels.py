"""The baselines' Triton kernels: one elementwise pass, and a fused persistent grouped GEMM."""

import triton
import triton.language as tl


@triton.jit
def multiply_pass(e, d0, d1, count, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = at < count
    product = tl.load(e + at, inside).to(tl.float32)
    product *= tl.load(d0 + at, inside).to(tl.float32) * tl.load(d1 + at, inside).to(tl.float32)
    tl.store(e + at, product.to(e.dtype.element_ty), inside)


@triton.jit(do_not_specialize=["tile_count"])
def fused_grouped(
    a, b, d0, d1, e, tiles, tile_count,
    BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr, TMA: tl.constexpr,
):  # fmt: skip
    """The host lists every tile in `tiles`, so that no time goes to searching the groups."""
    for tile in range(tl.program_id(0), tile_count, tl.num_programs(0)):
        entry = tiles + 8 * tile
        row, col, m = tl.load(entry), tl.load(entry + 1), tl.load(entry + 2)
        # Counted in 64s, which also shows the compiler that they are aligned.
        n, k = 64 * tl.load(entry + 3), 64 * tl.load(entry + 4)
        a_group, b_group = a + 64 * tl.load(entry + 5), b + 64 * tl.load(entry + 6)
        e_start = 64 * tl.load(entry + 7)
        rows, cols = row * BM + tl.arange(0, BM), col * BN + tl.arange(0, BN)

        total = tl.zeros((BM, BN), tl.float32)
        if TMA:
            a_map = tl.make_tensor_descriptor(a_group, [m, k], [k, 1], [BM, BK])
            b_map = tl.make_tensor_descriptor(b_group, [n, k], [k, 1], [BN, BK])
            for step in range(0, k, BK):
                a_tile, b_tile = a_map.load([row * BM, step]), b_map.load([col * BN, step])
                total = tl.dot(a_tile, b_tile.T, total)
        else:
            a_at = a_group + tl.minimum(rows, m - 1)[:, None] * k + tl.arange(0, BK)[None, :]
            b_at = b_group + tl.minimum(cols, n - 1)[None, :] * k + tl.arange(0, BK)[:, None]
            for _ in range(0, k, BK):
                total = tl.dot(tl.load(a_at), tl.load(b_at), total)
                a_at += BK
                b_at += BK

        at = e_start + rows[:, None] * n + cols[None, :]
        inside = (rows < m)[:, None] & (cols < n)[None, :]
        total *= tl.load(d0 + at, inside).to(tl.float32) * tl.load(d1 + at, inside).to(tl.float32)
        tl.store(e + at, total.to(e.dtype.element_ty), inside)
