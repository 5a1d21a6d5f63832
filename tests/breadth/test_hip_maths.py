"""The maths functions of our HIP headers, against NumPy's and Python's."""

import math

import numpy as np
import pytest
from small_kernels import check, evaluate

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

SPECIAL = [0.0, -0.0, 1, -1, 2, -2, 0.5, 3, np.inf, -np.inf, np.nan, 1e-40, 88.5, -100, 89.2, 710]
UNARY = {
    name: getattr(np, name)
    for name in (
        *("sqrt", "cbrt", "exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "sin", "cos"),
        *("tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "atanh"),
    )
} | {
    "erf": np.vectorize(math.erf),
    "erfc": np.vectorize(math.erfc),
    "rsqrt": lambda a: 1 / np.sqrt(a),
}
BINARY = {"atan2": np.atan2, "hypot": np.hypot, "fmod": np.fmod, "pow": np.power}


def arguments(dtype):
    """Every pair of special values, then numbers of all sizes."""
    generator = np.random.default_rng(1)
    scales = 10.0 ** generator.choice([-9, -2, -0.5, 0, 0, 0.5, 1, 1.5, 6], (2, 768))
    pairs = np.reshape(np.meshgrid(SPECIAL, SPECIAL), (2, -1))
    return np.hstack([pairs, generator.normal(size=(2, 768)) * scales]).astype(dtype)


@pytest.mark.parametrize(("dtype", "suffix"), [(np.float32, "f"), (np.float64, "")])
def test_functions_are_good_to_eight_units_in_the_last_place(dtype, suffix):
    a, b = arguments(dtype)
    wide_a, wide_b = a.astype(np.float64), b.astype(np.float64)
    exact = {f"{name}{suffix}(a)": function(wide_a) for name, function in UNARY.items()}
    exact |= {
        f"{name}{suffix}(a, b)": function(wide_a, wide_b) for name, function in BINARY.items()
    }
    for expression, got in evaluate(list(exact), dtype, a=a, b=b).items():
        expected, units = exact[expression].astype(dtype), 8
        if expression == "pow(a, b)":  # the header explains
            units += 2 * np.nan_to_num(np.abs(wide_b * np.log(np.abs(wide_a))), posinf=0)
        close = np.abs(got - expected) <= units * np.spacing(np.abs(expected))
        right = close | (got == expected) | (np.isnan(got) & np.isnan(expected))
        wrong = np.column_stack([a, b, got, expected])[~right]
        assert right.all(), f"{expression}: a, b, result, expected\n{wrong[:4]}"


def test_exact_functions_and_small_powers():
    a, b = arguments(np.float32)
    check(
        {
            "floorf(a)": np.floor(a),
            "ceil(a)": np.ceil(a),
            "rintf(a)": np.rint(a),
            "std::round(a)": np.trunc(a.astype(np.float64) + np.copysign(0.5, a)),
            "copysignf(a, b)": np.copysign(a, b),
            "max(a, b) + 0.f": np.fmax(a, b) + 0,
            "fminf(a, b) + 0.f": np.fmin(a, b) + 0,
            "powf(a, 2)": a * a,
            "pow(10, i % 8)": 10.0 ** (np.arange(len(a)) % 8),
            "ldexpf(a, 7)": a * 128,
            "isnan(a) + 2 * isinf(a) + 4 * signbit(a)": np.isnan(a)
            + 2 * np.isinf(a)
            + 4 * np.signbit(a),
        },
        np.float32,
        before="#include <cmath>",
        a=a,
        b=b,
    )


def test_fast_intrinsics_are_close():
    a = np.linspace(0.1, 3, 64, dtype=np.float32)
    expected = {
        "__expf(a)": np.exp(a),
        "__exp10f(a)": 10**a,
        "__logf(a)": np.log(a),
        "__log10f(a)": np.log10(a),
        "__sinf(a)": np.sin(a),
        "__cosf(a)": np.cos(a),
        "__powf(a, 1.5f)": a**1.5,
        "__frsqrt_rn(a)": a**-0.5,
        "__saturatef(a - 1)": np.clip(a - 1, 0, 1),
    }
    for expression, got in evaluate(list(expected), np.float32, a=a).items():
        np.testing.assert_allclose(got, expected[expression], 2e-6, 1e-6, err_msg=expression)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_division_and_square_root_are_correctly_rounded_over_the_whole_range(dtype):
    generator, limits, count = np.random.default_rng(2), np.finfo(dtype), 1 << 15
    twos = generator.integers(limits.minexp - limits.nmant, limits.maxexp, (2, count))
    a, b = np.ldexp(generator.uniform(-2, 2, (2, count)), twos).astype(dtype)
    # Quotients that are subnormal, and nearly halfway between two numbers at that.
    halves = generator.integers(0, 1 << 12, count // 4) + 0.5
    a[::4] = np.nextafter(b[::4] * halves.astype(dtype) * limits.smallest_subnormal, 0)
    a[:256], b[:256] = arguments(dtype)[:, :256]
    check({"a / b": a / b, "sqrt(a)": np.sqrt(a)}, dtype, a=a, b=b)
