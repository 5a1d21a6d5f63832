"""Other ways to compute E = (A·B) ⊙ D0 ⊙ D1 for many groups, in bf16, with PyTorch and Triton.

Each route comes in the variants that a careful user would try. All are checked, and the fastest
variant stands for its route.
"""

import ctypes
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import accumulate, product

import torch
import triton
from cuda import pathfinder
from triton_kernels import fused_grouped, multiply_pass
from workloads import Shape

from gemm_tutorial.devices.gpu import stopwatch
from gemm_tutorial.devices.gpu.session import Session

Call = Callable[[], object]
FUSED_TRITON = "Fused Triton"

# (BM, BN, warps, stages, programs per SM)
_TRITON_CONFIGS = [
    (128, 256, 8, 3, 1),
    (128, 256, 8, 4, 1),
    (128, 128, 8, 3, 2),
    (128, 128, 4, 3, 2),
    (64, 128, 4, 4, 2),
    (64, 128, 4, 3, 3),
]


class Problem:
    """One copy of the matrices. Each kind lies end to end, so one pass can cover all groups."""

    def __init__(self, shapes: list[Shape]) -> None:
        self.shapes = shapes
        self.a, self.a_groups = _packed([(m, k) for m, _, k in shapes])
        self.b, self.b_groups = _packed([(n, k) for _, n, k in shapes])
        self.d0, self.d0_groups = _packed([(m, n) for m, n, _ in shapes])
        self.d1, self.d1_groups = _packed([(m, n) for m, n, _ in shapes])
        self.e, self.e_groups = _packed([(m, n) for m, n, _ in shapes])
        self.nbytes = sum(each.nbytes for each in (self.a, self.b, self.d0, self.d1, self.e))

    def expected(self) -> torch.Tensor:
        pairs = zip(self.a_groups, self.b_groups, strict=True)
        sums = [torch.mm(a, b.T, out_dtype=torch.float32).flatten() for a, b in pairs]
        return torch.cat(sums) * self.d0 * self.d1


def _packed(shapes: list[tuple[int, int]]) -> tuple[torch.Tensor, list[torch.Tensor]]:
    sizes = [rows * columns for rows, columns in shapes]
    flat = torch.randn(sum(sizes), dtype=torch.bfloat16, device="cuda")
    return flat, [part.view(shape) for part, shape in zip(flat.split(sizes), shapes, strict=True)]


def _multiply(e: torch.Tensor, d0: torch.Tensor, d1: torch.Tensor) -> None:
    multiply_pass[(triton.cdiv(e.numel(), 2048),)](e, d0, d1, e.numel(), 2048, num_warps=8)


def _graphed(work: Call) -> Call:
    work()  # compiles and allocates, which a capture may not
    graph = torch.cuda.CUDAGraph()
    torch.cuda.synchronize()
    with torch.cuda.stream(_stream(-1)):
        graph.capture_begin()
        work()
        graph.capture_end()
    return lambda keep_alive=work: graph.replay()


@cache
def _stream(index: int) -> torch.cuda.Stream:
    return torch.cuda.Stream()


def cublas_loop(p: Problem, streams: int, pass_per_group: bool) -> Call:
    largest_first = sorted(range(len(p.shapes)), key=lambda g: -p.e_groups[g].numel())

    def work() -> None:
        main = torch.cuda.current_stream()
        for index in range(streams):
            _stream(index).wait_stream(main)
        for turn, g in enumerate(largest_first):
            with torch.cuda.stream(_stream(turn % streams)):
                torch.mm(p.a_groups[g], p.b_groups[g].T, out=p.e_groups[g])
                if pass_per_group:  # while E is still in L2
                    _multiply(p.e_groups[g], p.d0_groups[g], p.d1_groups[g])
        for index in range(streams):
            main.wait_stream(_stream(index))
        if not pass_per_group:
            _multiply(p.e, p.d0, p.d1)

    return _graphed(work)


def cublas_grouped(p: Problem) -> Call:
    """cublasGemmGroupedBatchedEx. It stores by columns, so ask it for Eᵀ = Bᵀ Aᵀ."""
    library, handle = _cublas()
    count = len(p.shapes)
    m, n, k = ((ctypes.c_int * count)(*sizes) for sizes in zip(*p.shapes, strict=True))
    ones, zeros = (ctypes.c_int * count)(*[1] * count), (ctypes.c_int * count)()
    alpha, beta = (ctypes.c_float * count)(*[1] * count), (ctypes.c_float * count)()
    addresses = [[g.data_ptr() for g in each] for each in (p.a_groups, p.b_groups, p.e_groups)]
    table = torch.tensor(addresses, device="cuda")
    bf16, fp32_sums = 14, 68

    def work() -> None:
        a, b, e = (ctypes.c_void_p(row.data_ptr()) for row in table)
        status = library.cublasGemmGroupedBatchedEx(
            *(handle, ones, zeros, n, m, k, alpha, b, bf16, k, a, bf16, k, beta, e, bf16, n),
            *(count, ones, fp32_sums),
        )
        if status:
            raise RuntimeError(f"cublasGemmGroupedBatchedEx failed with status {status}")
        _multiply(p.e, p.d0, p.d1)

    return work


@cache
def _cublas() -> tuple[ctypes.CDLL, ctypes.c_void_p]:
    library = ctypes.CDLL(pathfinder.load_nvidia_dynamic_lib("cublas").abs_path)
    handle = ctypes.c_void_p()
    library.cublasCreate_v2(ctypes.byref(handle))
    return library, handle


def torch_grouped(p: Problem) -> Call:
    """Only for groups that share N and K."""
    _, n, k = p.shapes[0]
    ends = torch.tensor(list(accumulate(m for m, _, _ in p.shapes)), device="cuda").int()

    def work() -> None:
        p.e = torch._grouped_mm(p.a.view(-1, k), p.b.view(-1, n, k).mT, ends).flatten()
        _multiply(p.e, p.d0, p.d1)

    return _graphed(work)


def fused_triton(p: Problem, config: tuple[int, ...], tma: bool) -> Call:
    bm, bn, warps, stages, per_sm = config
    tiles = []
    for g in sorted(range(len(p.shapes)), key=lambda g: -p.shapes[g][2]):  # longest tiles first
        m, n, k = p.shapes[g]
        starts = [each[g].storage_offset() // 64 for each in (p.a_groups, p.b_groups, p.e_groups)]
        places = product(range(triton.cdiv(n, bn)), range(triton.cdiv(m, bm)))
        tiles += [[row, col, m, n // 64, k // 64, *starts] for col, row in places]
    table = torch.tensor(tiles, dtype=torch.int32, device="cuda")
    programs = per_sm * torch.cuda.get_device_properties().multi_processor_count
    arguments = (p.a, p.b, p.d0, p.d1, p.e, table, len(tiles), bm, bn, 64, tma)
    triton.set_allocator(lambda size, *_: torch.empty(size, dtype=torch.int8, device="cuda"))
    return _graphed(
        lambda: fused_grouped[(programs,)](*arguments, num_warps=warps, num_stages=stages)
    )


def _variants(shapes: list[Shape]) -> Iterator[tuple[str, str, Callable[[Problem], Call]]]:
    for streams, each in product((1, 4, 8, 16), (False, True)):
        variant = f"{streams} streams, {'a pass per group' if each else 'one pass'}"
        yield "cuBLAS loop", variant, partial(cublas_loop, streams=streams, pass_per_group=each)
    yield "Grouped library", "cuBLAS", cublas_grouped
    if len({shape[1:] for shape in shapes}) == 1:
        yield "Grouped library", "PyTorch", torch_grouped
    for config, tma in product(_TRITON_CONFIGS, (False, True)):
        variant = "{}x{}, {} warps, {} stages, {} per SM".format(*config) + ", TMA" * tma
        yield FUSED_TRITON, variant, partial(fused_triton, config=config, tma=tma)


def best_of_each_route(session: Session, shapes: list[Shape]) -> dict[str, dict]:
    """Times every variant, in the loop that times our own kernels."""
    best: dict[str, dict] = {}
    card = session.survey()[0][0]
    problems = [Problem(shapes)]
    problems += [Problem(shapes) for _ in range(stopwatch.copies_needed(card, problems[0].nbytes))]
    last, expected = problems[-1], problems[-1].expected()
    for route, variant, prepare in _variants(shapes):
        calls = [prepare(problem) for problem in problems]
        last.e.fill_(torch.nan)
        calls[-1]()
        if not (last.e - expected).norm() < 0.005 * expected.norm():
            raise AssertionError(f"{route} ({variant}) is wrong")
        seconds, _ = session.time_calls(card, calls)
        print(f"  {route} ({variant}): {seconds * 1e6:.0f} µs")
        if route not in best or seconds < best[route]["seconds"]:
            best[route] = {"variant": variant, "seconds": seconds}
    return best


def copy_bandwidth(session: Session) -> float:
    """Bytes read and written per second, in a copy of 1 GiB."""
    source = torch.randn(2**28, device="cuda")
    target = torch.empty_like(source)
    seconds, _ = session.time_calls(session.survey()[0][0], [lambda: target.copy_(source)])
    return 2 * source.nbytes / seconds


def versions() -> str:
    library, handle = _cublas()
    number = ctypes.c_int()
    library.cublasGetVersion_v2(handle, ctypes.byref(number))
    cublas = f"{number.value // 10000}.{number.value // 100 % 100}"
    return f"cuBLAS {cublas}, PyTorch {torch.__version__}, Triton {triton.__version__}"
