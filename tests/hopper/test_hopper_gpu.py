"""The Hopper pipeline on a real card."""

from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, product

import numpy as np
import pytest

import gemm_tutorial as gt
from gemm_tutorial import reference
from gemm_tutorial.checking import judge, usual_cases
from gemm_tutorial.hopper import launch
from gemm_tutorial.hopper.instance import TILES, Instance
from gemm_tutorial.problem import LAYOUTS

pytestmark = pytest.mark.gpu


@pytest.fixture(scope="module")
def card():
    try:
        device = gt.device("nvidia")
    except gt.DeviceError as error:
        pytest.skip(f"needs an H100 or H200: {error}")
    if device.target != "sm_90a":
        pytest.skip("needs an H100 or H200")
    return device


def test_every_tile_is_right_in_some_mix_of_the_other_traits(card, monkeypatch):
    traits = cycle(product(LAYOUTS, (1, 2)))
    d_counts, dtypes = cycle([None, 2, 0, 4, 1, None, 3]), cycle(["fp16", "bf16", "fp16"])
    instances = [Instance(tile, next(dtypes), *next(traits)) for tile in TILES]
    cases = [(instance, next(d_counts)) for instance in instances]
    sources = [
        instance.source("hopper_gemm" if ds is None else "hopper_grouped", d_count=ds or 0)
        for instance, ds in cases
    ]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(card.compile, sources))

    for instance, d_count in cases:
        monkeypatch.setattr(launch, "choose", lambda *_, forced=instance, **__: forced)
        if d_count is None:
            kernel = gt.course_kernel("pipelined", card)
        else:
            kernel = gt.grouped_kernel(device=card, d_count=d_count)
        assert kernel.instance == instance
        verdict = judge(usual_cases(kernel))
        assert verdict, f"{instance}, {d_count} Ds: {verdict}"


def _random(random, rows, columns):
    return random.standard_normal((rows, columns), np.float32).astype(np.float16)


@pytest.mark.parametrize("shape", [(1, 8, 8), (2500, 3000, 520), (2311, 2048, 2112), (35, 79, 19)])
def test_gemm_on_views(card, shape):
    m, n, k = shape
    random = np.random.default_rng(0)
    a, b = _random(random, m, k + 16)[:, 8:-8], _random(random, k, n)
    assert not reference.expect(a, b, a.dtype).wrong(gt.gemm(a, b, device=card)).any()


@pytest.mark.parametrize("options", [{}, {"persistent": False}, {"workgroups": 3}])
def test_many_small_and_empty_groups(card, options):
    random = np.random.default_rng(0)
    shapes = random.choice([0, 1, 17, 130], 900), *random.choice([0, 32, 200], (2, 900))
    a_list, b_list, d_lists = [], [], []
    for m, n, k in zip(*shapes, strict=True):
        a_list.append(_random(random, m, k))
        b_list.append(_random(random, n, k).T)
        d_lists.append([_random(random, m, n)])
    es = gt.grouped_gemm(a_list, b_list, d_lists, "fmaxf(c + d0, 0.0f)", device=card, **options)
    for a, b, (d,), e in zip(a_list, b_list, d_lists, es, strict=True):
        expected = np.maximum(a.astype(np.float32) @ b.astype(np.float32) + d, 0)
        np.testing.assert_allclose(e, expected, rtol=1e-3, atol=1e-3)
