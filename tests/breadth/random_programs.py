"""Seeded random programs that mean the same as HIP and as host C++.

Every operation is defined for all inputs and exactly specified, so results must agree to the bit.
A new seed that fails may have found a mistake of clang's, so read the assembly first.
Some variables depend only on kernel arguments, so that the scalar unit gets its share of the work.
"""

import random

import numpy as np

THREADS, BLOCK, INPUT_WORDS = 160, 80, 1024  # a block of 80 leaves its second wave partly empty

UNSIGNED = {"u8": 8, "u16": 16, "u32": 32, "u64": 64}
INTEGERS = UNSIGNED | {"i8": 8, "i16": 16, "i32": 32, "i64": 64}
FLOATS = ["f16", "bf16", "f32", "f64"]
VECTORS = {"f16x2": "f16", "f32x2": "f32", "i16x2": "i16", "u16x2": "u16", "u8x4": "u8"}
TYPES = [*INTEGERS, *FLOATS, *VECTORS]
LIKELY_TYPES = [*TYPES, *["u32", "i32", "f32"] * 3, "f16", "f64", "u64", "i64"]

PRELUDE = """
#ifdef __HIP__
#define DEVICE __device__
#else
#define DEVICE
#endif
#define INLINE DEVICE static inline __attribute__((always_inline))
#define FOR_ANY template <class T> INLINE
#pragma clang fp contract(off)
using u8 = unsigned char; using u16 = unsigned short; using u32 = unsigned;
using i8 = signed char; using i16 = short; using i32 = int;
using u64 = unsigned long long; using i64 = long long;
using f16 = _Float16; using bf16 = __bf16; using f32 = float; using f64 = double;
template <class T, int N> using vec = T __attribute__((ext_vector_type(N)));
using f16x2 = vec<f16, 2>; using f32x2 = vec<f32, 2>; using u8x4 = vec<u8, 4>;
using i16x2 = vec<i16, 2>; using u16x2 = vec<u16, 2>;

// Which NaN an operation gives is unspecified, so all of them become one before their bits show.
FOR_ANY T tidy(T x) { return x != x ? T(__builtin_nanf("")) : x; }
FOR_ANY u64 bits(T x) { u64 b = 0; x = tidy(x); __builtin_memcpy(&b, &x, sizeof x); return b; }
template <class T, int N> INLINE u64 bits(vec<T, N> v) {
    u64 b = 0;
    for (int i = 0; i < N; ++i) b |= bits(T(v[i])) << 8 * sizeof(T) * i;
    return b;
}
FOR_ANY T from_bits(u64 b) { T x; __builtin_memcpy(&x, &b, sizeof x); return tidy(x); }
FOR_ANY T load(const u32* in, u32 i) {
    T x; __builtin_memcpy(&x, (const T*)in + i % 512, sizeof x); return x;
}
// Halves and bfloat16s round after each operation, where the host would keep extra precision.
FOR_ANY T rounded(T x) { volatile T kept = x; return kept; }
#ifdef __HIP__
#define rounded(...) (__VA_ARGS__)
#endif
template <class T, class F> INLINE T to_integer(F x) {
    constexpr f32 limit = f32(T(-1) < 0 ? 1ull << (8 * sizeof(T) - 1) : T(-1) / 2 * 1.5);
    return x < limit && x > (T(-1) < 0 ? -limit : -1) ? T(x) : T(7);
}
FOR_ANY T quotient(T a, T b) { return b == 0 || b == T(-1) ? a : T(a / b); }
FOR_ANY T remainder_of(T a, T b) { return b == 0 || b == T(-1) ? a : T(a % b); }
FOR_ANY T least(T a, T b) { return b < a ? b : a; }
FOR_ANY T most(T a, T b) { return a < b ? b : a; }
FOR_ANY T distance(T a, T b) { return T(u64(most(a, b)) - u64(least(a, b))); }
FOR_ANY T add_saturated(T a, T b) { return __builtin_elementwise_add_sat(a, b); }
FOR_ANY T sub_saturated(T a, T b) { return __builtin_elementwise_sub_sat(a, b); }
FOR_ANY T overflowed_add(T a, T b) { T sum; return __builtin_add_overflow(a, b, &sum) ? b : sum; }
FOR_ANY T overflowed_mul(T a, T b) { T all; return __builtin_mul_overflow(a, b, &all) ? a : all; }
// Adding zero hides the sign of a zero, which fmin and fmax may choose freely.
FOR_ANY T fminimum(T a, T b) { return __builtin_elementwise_minnum(tidy(a), tidy(b)) + T(0); }
FOR_ANY T fmaximum(T a, T b) { return __builtin_elementwise_maxnum(tidy(a), tidy(b)) + T(0); }
// On the host a double does the work of a half's FMA, and does it exactly.
FOR_ANY T fused(T a, T b, T c) { return __builtin_elementwise_fma(a, b, c); }
#ifndef __HIP__
// Zig's runtime library lacks the rounding to bfloat16 that the compiler calls.
// It returns in the same register as a half, and returning a bfloat16 would call it again.
extern "C" f16 __truncsfbf2(f32 x) {
    u32 b = __builtin_bit_cast(u32, x);
    return __builtin_bit_cast(f16, u16(x != x ? 0x7fc0 : (b + 0x7fff + (b >> 16 & 1)) >> 16));
}
INLINE f16 fused(f16 a, f16 b, f16 c) { return f16(rounded(f64(a) * f64(b) + f64(c))); }
INLINE f16x2 fused(f16x2 a, f16x2 b, f16x2 c) {
    return {fused(f16(a.x), f16(b.x), f16(c.x)), fused(f16(a.y), f16(b.y), f16(c.y))};
}
#endif
"""

ENTRY = f"""
#ifdef __HIP__
__global__ void program(const u32* in, u64* out, u32 first, u64 second) {{
    thread(in, out, blockIdx.x * blockDim.x + threadIdx.x, first, second);
}}
#else
extern "C" __attribute__((visibility("default")))
void program(const u32* in, u64* out, u32 first, u64 second) {{
    for (u32 id = 0; id < {THREADS}; ++id) thread(in, out, id, first, second);
}}
#endif
"""

# In these patterns each letter in braces is a random expression: T of the type wanted, W of its
# unsigned twin (in which overflow is defined), F of f32, I of i32, U of u32, L of u64, B a test.
INTEGER_PATTERNS = [
    *(f"({{W}} {op} {{W}})" for op in "+-*&|^+-*"),
    *(
        f"{name}({{T}}, {{T}})"
        for name in ("quotient", "remainder_of", "least", "most", "distance")
    ),
    *(f"{name}({{T}}, {{T}})" for name in ("overflowed_add", "overflowed_mul")),
    *(f"__builtin_elementwise_{name}_sat({{T}}, {{T}})" for name in ("add", "sub")),
    "({W} * {W} + {W})",
    "({W} + {W} + {W})",
    "(({W} & {W}) | ~{W})",
    "(({W} ^ {W}) & {W})",
    "least(most({T}, {T}), {T})",
    "least(most({T}, {type}(3)), {type}(100))",
    "most(most({T}, {T}), {T})",
    "~{W}",
    "-{W}",
    "({W} << {U} % {bits})",
    "({T} >> {U} % {bits})",
    "({T} >> {shift})",
    "(({W} << {shift}) + {W})",
    "(({W} << {shift}) | {W})",
    "({T} >> {shift} & {mask})",
    "({T} / {divisor})",
    "({T} % {divisor})",
    "(({U} & 0xffffff) * ({U} & 0xffffff) + {U})",
    "(i64({I} >> 8) * ({I} >> 8) >> {shift})",
    "(i64({I}) * {I} >> 32)",
    "(u64({U}) * {U} >> 32)",
    "(u64({U}) * {U} + {L})",
    "(u64(i64({I}) * {I}) + {L})",
    "((unsigned __int128){L} * {L} >> 64)",
    "__builtin_popcountg({W})",
    "__builtin_clzg({W}, {bits})",
    "__builtin_ctzg({W}, 99)",
    "__builtin_clrsb({I})",
    "__builtin_bitreverse{bits}({T})",
    "__builtin_rotateleft{bits}({T}, {U})",
    "__builtin_bswap32({U})",
    "__builtin_bswap64({L})",
    "({W} + {B})",
    "({W} - {B})",
]
FLOAT_PATTERNS = [
    *(f"({{T}} {op} {{T}})" for op in "+-*/+-*"),
    *(f"__builtin_elementwise_{name}({{T}})" for name in ("abs", "floor", "ceil", "trunc")),
    *(f"__builtin_elementwise_{name}({{T}})" for name in ("roundeven", "round")),
    "(__builtin_elementwise_sqrt({T}) + {type}(0))",  # or the optimiser would drop `tidy` after it
    "-{T}",
    "(-{T} * __builtin_elementwise_abs({T}))",
    "__builtin_elementwise_copysign({T}, tidy({T}))",
    "fminimum({T}, {T})",
    "fmaximum({T}, {T})",
    "fmaximum(fmaximum({T}, {T}), {T})",
    "fminimum(fmaximum({T}, {type}(0)), {type}(1))",
    "fminimum(fmaximum({T}, {type}(-2)), {type}(6))",
    "from_bits<{type}>({L})",
]
FUSED_PATTERNS = ["fused({T}, {T}, {T})", "fused({T}, -{T}, {T})"] * 2
EXTRA_PATTERNS = {
    "f16": FUSED_PATTERNS,
    "f32": [
        *FUSED_PATTERNS,
        "fused(f32({H}), f32({H}), {T})",
        "fused(f32({P}.y), -{T}, f32({P}.x))",
        "__builtin_ldexpf({T}, {I} % 200)",
        "__builtin_fmodf({T}, {T})",
    ],
    "f64": [*FUSED_PATTERNS, "__builtin_ldexp({T}, {I} % 1200)"],
    "f16x2": FUSED_PATTERNS,
    "f32x2": FUSED_PATTERNS,
}
INTEGER_VECTOR_PATTERNS = [
    *(
        f"__builtin_elementwise_{name}({{T}}, {{T}})"
        for name in ("min", "max", "add_sat", "sub_sat")
    ),
    *(f"({{T}} {op} {{T}})" for op in "+-*&^"),
    "({T} * {T} + {T})",
    "({T} >> ({T} & 7))",
    "({T} << ({T} & 7))",
]
FLOAT_VECTOR_PATTERNS = [*(f"({{T}} {op} {{T}})" for op in "+-*"), "-{T}"]
LETTERS = {"F": "f32", "I": "i32", "U": "u32", "L": "u64", "H": "f16", "P": "f16x2"}


class Program:
    def __init__(self, seed, statements=24):
        self.random = random.Random(seed)
        self.uniform = False  # whether the expression being built is the same in every thread
        self.depth = self.loops = 0
        self.functions = []
        functions = [self.function(n) for n in range(self.random.choice([0, 0, 1, 2]))]
        body = self.variables("load<{type}>(in, id * 3 + {n})", "load<{type}>(in, first + {n})")
        body += "".join(self.statement() for _ in range(statements))
        self.names = [f"{kind}_{type}" for type in TYPES for kind in ("a", "b", "same")]
        self.names += ["few[id % 12]", "many[id % 90]"]
        for place, name in enumerate(self.names):
            body += f"out[{place * THREADS} + id] = bits({name});\n"
        thread = "INLINE void thread(const u32* in, u64* out, u32 id, u32 first, u64 second)"
        self.source = "\n".join([PRELUDE, *functions, f"{thread} {{\n{body}}}", ENTRY])

    def variables(self, varying, uniform):
        text = "u32 few[12] = {1, first}; u32 many[90] = {2, id};\n"
        for n, type in enumerate(TYPES):
            text += f"{type} a_{type} = {varying.format(type=type, n=n)}, "
            text += f"b_{type} = {varying.format(type=type, n=n + 77)}, "
            text += f"same_{type} = {uniform.format(type=type, n=n)};\n"
        return text

    def function(self, number):
        """One that is really called, so that it needs a stack frame and a return address."""
        type = self.random.choice(TYPES)
        body = self.variables("load<{type}>(in, id + {n})", "load<{type}>(in, first + {n})")
        body += self.statement() + self.statement() + f"return {self.expression(type, 3)};"
        self.functions.append((f"function{number}", type))
        parameters = "const u32* in, u32 id, u32 first, u64 second"
        return f"DEVICE __attribute__((noinline)) {type} function{number}({parameters}) {{{body}}}"

    def statement(self):
        choose, type = self.random.choice, self.random.choice(LIKELY_TYPES)
        kind = choose(["set"] * 8 + ["uniform"] * 3 + ["array"] + ["nest"] * 3 * (self.depth < 2))
        if kind == "array":
            array, size = choose([("few", 12), ("many", 90)])
            self.uniform = choose([False, True])
            index, self.uniform = self.expression("u32", 1), False
            return f"{array}[{index} % {size}] += {self.expression('u32', 2)};\n"
        if kind == "nest":
            return self.nested()
        self.uniform = kind == "uniform"
        name = "same" if self.uniform else choose("ab")
        value, self.uniform = self.expression(type, 3), False
        return f"{name}_{type} = {value};\n"

    def nested(self):
        def block():
            count = self.random.randint(1, 3)
            return "{\n" + "".join(self.statement() for _ in range(count)) + "}\n"

        self.uniform = self.random.random() < 0.3
        test, count, self.uniform = self.test(2), self.expression("u32", 1), False
        self.depth += 1
        kind, i = self.random.choice(["if", "else", "for", "for", "switch"]), f"i{self.depth}"
        if kind == "for":
            leave = self.random.choice(["break", "continue"])
            text = f"for (u32 {i} = 0, n = {count} % 5; {i} < n; ++{i}) {{ a_u32 += {i};\n"
            text += f"{block()} if ({test}) {leave}; {block()} }}\n"
        elif kind == "switch":
            # No case falls through: clang 22.1 miscompiles several in a hundred of those that do.
            text = f"switch ({count} % 5) {{ case 0: {block()} break; case 1: {block()} break;"
            text += f"case 3: {block()} break; default: {block()} }}\n"
        else:
            text = f"if ({test}) {block()}" + (f"else {block()}" if kind == "else" else "")
        self.depth -= 1
        return text

    def test(self, depth):
        type = self.random.choice([*INTEGERS, *FLOATS, "u32", "i32", "f32"])
        a, b = self.expression(type, depth - 1), self.expression(type, depth - 1)
        test = f"({a} {self.random.choice(['<', '<=', '>', '>=', '==', '!='])} {b})"
        roll = self.random.random()
        if roll < 0.2 and type in FLOATS:
            return f"__builtin_isfpclass({a}, {self.random.randrange(256) * 4})"
        if roll < 0.3 and depth > 0:
            return f"({test} {self.random.choice(['&&', '||', '!='])} {self.test(depth - 1)})"
        return f"!{test}" if roll > 0.8 else test

    def expression(self, type, depth):
        text = self.bare_expression(type, depth)
        text = f"static_cast<{type}>({text})"
        return f"rounded({text})" if "f16" in type else text

    def bare_expression(self, type, depth):
        roll, deeper = self.random.random(), depth - 1
        if depth <= 0 or roll < 0.1:
            return self.leaf(type)
        if roll < 0.16:
            options = self.expression(type, deeper), self.expression(type, deeper)
            return f"{self.test(deeper)} ? {options[0]} : {options[1]}"
        if roll < 0.19:
            return f"load<{type}>(in, {self.expression('u32', deeper)})"
        if roll < 0.4:
            return self.conversion(type, deeper)
        return self.fill(self.random.choice(self.patterns(type)), type, deeper)

    def patterns(self, type):
        if type in VECTORS:
            plain = FLOAT_VECTOR_PATTERNS if type[0] == "f" else INTEGER_VECTOR_PATTERNS
            plain = [*plain, "{T}.yxwz" if type == "u8x4" else "{T}.yx"]
        else:
            plain = INTEGER_PATTERNS if type in INTEGERS else FLOAT_PATTERNS
        return plain + EXTRA_PATTERNS.get(type, [])

    def fill(self, pattern, type, depth):
        bits, random = INTEGERS.get(type, 32), self.random
        plain = {
            "type": type,
            "bits": bits,
            "shift": random.choice([random.randrange(bits), 8 % bits, 16 % bits]),
            "mask": random.choice([1, 15, 255, 0xFF00, 0xFFFF, 0x3FF]),
            "divisor": random.choice([3, 7, 10, 16, 100]),
        }
        first, *pieces = pattern.split("{")
        for piece in pieces:
            name, rest = piece.split("}")
            if name in plain:
                first += str(plain[name])
            elif name == "B":
                first += self.test(depth)
            elif name == "W":  # C++ would promote narrower types to int, which can overflow
                first += f"u{max(bits, 32)}(u{bits}({self.expression(type, depth)}))"
            else:
                first += self.expression(LETTERS.get(name, type), depth)
            first += rest
        return first

    def conversion(self, type, depth):
        if type in VECTORS:
            parts = [self.expression(VECTORS[type], depth) for _ in range(int(type[-1]))]
            return f"{type}{{{', '.join(parts)}}}"
        source = self.random.choice(LIKELY_TYPES)
        value = self.expression(source, depth)
        if source in VECTORS:
            source = VECTORS[source]
            value = f"{source}({value}.{self.random.choice('xy')})"
        if source in FLOATS and type in INTEGERS:
            if self.random.random() < 0.3:
                return f"bits({value})"
            return f"to_integer<{type}>({'f32' if '16' in source else ''}({value}))"
        # The compilers disagree on whether some conversions to 16 bits go through a float.
        return f"rounded(f32({value}))" if "f16" in type and source != type else value

    def leaf(self, type):
        random = self.random
        roll = random.random()
        callable_now = [name for name, result in self.functions if result == type]
        if roll < 0.15 and callable_now and not self.uniform:
            return f"{random.choice(callable_now)}(in, a_u32, first, second)"
        if roll < 0.25 and type in INTEGERS:
            wide = random.getrandbits(random.choice([8, 16, 32, 64]))
            return random.choice([f"{wide}ull", str(random.randint(-16, 64)), "first", "second"])
        if roll < 0.25 and type in FLOATS:
            return random.choice(
                ["0.5f", "1.f", "-2.f", "4.f", "0.f", "0.15915494f", "3.25f", "1e3f"]
            )
        if roll < 0.32 and type == "u32" and not self.uniform:
            return random.choice(
                ["id", "few[same_u32 % 12]", "few[b_u32 % 12]", "many[a_u32 % 90]"]
            )
        return f"{'same' if self.uniform or roll > 0.85 else random.choice('ab')}_{type}"


def inputs(seed):
    """Random bits, small integers, ordinary floats of each width, and the awkward values."""
    generator = np.random.default_rng(seed)
    pairs = INPUT_WORDS // 2
    awkward = [
        0,
        1,
        0x7FFFFFFF,
        0x80000000,
        0xFFFFFFFF,
        0x7F800000,
        0xFF800000,
        0x7C00FC00,
        0x800000,
    ]
    kinds = [
        generator.integers(0, 2**32, INPUT_WORDS).astype(np.uint32),
        generator.integers(-70, 70, INPUT_WORDS).astype(np.uint32),
        generator.choice(np.array(awkward, np.uint32), INPUT_WORDS),
        *((generator.normal(size=8 * pairs // size) * 9).astype(f"f{size}") for size in (2, 4, 8)),
    ]
    table = np.stack([kind.view(np.uint64) for kind in kinds])
    return table[generator.integers(0, len(kinds), pairs), np.arange(pairs)].view(np.uint32)
