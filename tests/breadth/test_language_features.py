"""Parts of HIP that a GEMM does without, but a learner's kernel may not."""

import numpy as np
import pytest
from small_kernels import CHIPS, LANE, check, opcodes, random_bits, run

import gemm_tutorial as gt

on_every_chip = pytest.mark.parametrize("chip", CHIPS)


@on_every_chip
def test_a_large_private_array_lives_in_scratch(chip):
    out = np.zeros(128, np.int32)
    body = """short table[300];
        for (int n = 0; n < 300; ++n) table[(n * 7 + i) % 300] = n - i;
        out[i] = table[(i * 8) % 300];"""
    report = run(body + "out[i] += table[(i + 14) % 300];", chip, grid=2, out=out)
    assert report.resources.scratch_bytes >= 600
    np.testing.assert_array_equal(out, 2 - np.arange(128))


@on_every_chip
def test_spilled_vector_and_scalar_registers_come_back(chip):
    x, out = random_bits(1, np.uint32, 64 * 150), np.zeros(64, np.uint32)
    body = """unsigned mine[150], shared[150], sum = 0;
        #pragma unroll
        for (int n = 0; n < 150; ++n) {
            mine[n] = x[n * 64 + i], shared[n] = __builtin_amdgcn_readfirstlane(mine[n]);
            asm volatile("" : "+v"(mine[n]), "+s"(shared[n]));
        }
        #pragma unroll
        for (int n = 0; n < 150; ++n) {
            asm volatile("" : "+v"(mine[n]), "+s"(shared[n]));
            sum = sum * 3 + (mine[n] ^ shared[n]);
        }
        out[i] = sum;"""
    report, expected = run(body, chip, x=x, out=out), np.zeros(64, np.uint32)
    for row in x.reshape(150, 64):
        expected = expected * 3 + (row ^ row[0])
    assert report.resources.scratch_bytes and "v_writelane_b32" in opcodes(report)
    np.testing.assert_array_equal(out, expected)


def test_an_array_in_registers_takes_a_variable_index():
    x, out = random_bits(2, np.uint32, 64 * 32), np.zeros(64, np.uint32)
    body = """using Row = unsigned __attribute__((ext_vector_type(32)));
        Row row = ((Row*)x)[i];
        row[i * 5 % 32] = i;
        out[i] = row[i * 3 % 32] + row[x[0] % 32];"""
    report, rows = run(body, x=x, out=out), x.reshape(64, 32).copy()
    rows[LANE, LANE * 5 % 32] = LANE
    assert "s_set_gpr_idx_on" in opcodes(report)
    np.testing.assert_array_equal(out, rows[LANE, LANE * 3 % 32] + rows[:, x[0] % 32])


@on_every_chip
def test_recursion_function_pointers_and_virtual_calls(chip):
    before = """#define CALLED __device__ __attribute__((noinline))
        CALLED int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
        CALLED int twice(int n) { return 2 * n; }
        __device__ int (*table[])(int) = {fibonacci, twice};
        struct Shape { __device__ virtual int corners() { return 0; } };
        struct Square : Shape { __device__ int corners() override { return 4; } };
        CALLED int ask(Shape* shape) { return shape->corners(); }
        __device__ int either(int n) { Shape a; Square b; return ask(n ? &a : &b); }
        struct Many { int n[40]; };
        CALLED Many count_from(int n) { Many m; for (int& x : m.n) x = n++; return m; }"""
    fibonacci = np.array([0, 1, 1, 2, 3, 5, 8])[LANE % 7]
    cases = {
        "fibonacci(i % 7)": fibonacci,
        "table[i % 2](i % 7)": np.where(LANE % 2, LANE % 7 * 2, fibonacci),
        "either(i % 3)": np.where(LANE % 3, 0, 4),
        "count_from(i).n[i % 40]": LANE + LANE % 40,
    }
    check(cases, np.int32, chip, before)


@on_every_chip
def test_one_pointer_may_reach_global_memory_lds_or_scratch(chip):
    out = np.zeros(64, np.int32)
    body = """__shared__ int lds[64];
        int mine = 0, *places[] = {out + i, lds + i, &mine};
        lds[i] = 0;
        set(places[i % 3]);
        out[i] += 10 * lds[i] + 100 * mine;"""
    run(
        body,
        chip,
        before="__device__ __attribute__((noinline)) void set(int* p) { *p = 1; }",
        out=out,
    )
    np.testing.assert_array_equal(out, 10 ** (LANE % 3))


@on_every_chip
def test_dynamic_lds_follows_static_lds(chip):
    out = np.zeros(128, np.float32)
    body = """__shared__ float fixed[128]; extern __shared__ float sized_at_launch[];
        fixed[i] = i, sized_at_launch[i] = 1000 * i;
        __syncthreads();
        out[i] = fixed[127 - i] + sized_at_launch[i ^ 64];"""
    run(body, chip, block=128, shared_bytes=512, out=out)
    np.testing.assert_array_equal(out, 127 - np.arange(128) + 1000 * (np.arange(128) ^ 64))


@on_every_chip
def test_three_dimensional_launch(chip):
    out = np.zeros((4, 3, 2, 7, 3, 5, 6), np.uint32)
    body = """dim3 t = threadIdx, b = blockIdx;
        int block = (b.z * gridDim.y + b.y) * gridDim.x + b.x;
        int thread = ((block * blockDim.z + t.z) * blockDim.y + t.y) * blockDim.x + t.x;
        unsigned all[] = {b.z, b.y, b.x, t.z, t.y, t.x};
        for (int n = 0; n < 6; ++n) out[6 * thread + n] = all[n];
        if (gridDim.z != 4) out[6 * thread] = -1;"""
    run(body, chip, grid=(2, 3, 4), block=(5, 3, 7), out=out)
    np.testing.assert_array_equal(out, np.moveaxis(np.indices(out.shape[:6]), 0, -1))


@on_every_chip
def test_a_struct_by_value_and_narrow_arguments(chip):
    kernel = gt.compile(
        """struct Line { char sign; double slope; float* y; short offsets[3]; };
        __global__ void k(bool on, Line line, unsigned char step, _Float16 half) {
            int i = threadIdx.x;
            if (on) line.y[i] = line.sign * line.slope * i * step + line.offsets[i % 3] + half;
        }""",
        device=f"sim:{chip}",
    )
    y = np.zeros(64, np.float32)
    kernel.launch(1, 64, True, (-1, 0.25, y, (10, -20, 30)), 200, 0.5)
    np.testing.assert_array_equal(y, -50 * LANE + np.array([10, -20, 30])[LANE % 3] + 0.5)


def test_device_and_constant_variables():
    before = """__constant__ float weights[] = {0.5f, -2, 8};
        __device__ int counter = 5;
        __device__ const char* const names[] = {"ab", "cd"};"""
    cases = {
        "weights[i % 3]": np.array([0.5, -2, 8])[LANE % 3],
        "names[i % 2][1]": np.where(LANE % 2, ord("d"), ord("b")),
        "counter": 5,
    }
    check(cases, np.float32, before=before)


DESCRIPTOR = "auto buffer = __builtin_amdgcn_make_buffer_rsrc(x, 0, 40, 0x20000);"


@on_every_chip
def test_buffer_accesses_are_checked_dword_by_dword(chip):
    x, out = np.arange(1, 17, dtype=np.int32), np.full((64, 4), -1, np.int32)
    body = """using Four = unsigned __attribute__((ext_vector_type(4)));
        ((Four*)out)[i] = __builtin_amdgcn_raw_buffer_load_b128(buffer, 16 * i, 0, 0);
        __syncthreads();
        __builtin_amdgcn_raw_buffer_store_b32(0, buffer, 4 * i - 8, 0, 0);"""
    run(DESCRIPTOR + body, chip, x=x, out=out)
    assert out.ravel().tolist() == [*range(1, 11), *[0] * 246]
    assert x.tolist() == [*[0] * 10, *range(11, 17)]


def test_the_scalar_offset_counts_towards_a_buffers_range():
    x, out = np.arange(1, 17, dtype=np.int32), np.full(64, -1, np.int32)
    run(
        DESCRIPTOR + "out[i] = __builtin_amdgcn_raw_buffer_load_b32(buffer, 4 * i, 32, 0);",
        x=x,
        out=out,
    )
    assert out.tolist() == [9, 10, *[0] * 62]


TO_LDS = """__shared__ int lds[256];
    auto* to = (__attribute__((address_space(3))) void*)lds;
    for (int n = i; n < 256; n += 64) lds[n] = -1;
    __syncthreads();
    %s;
    __builtin_amdgcn_s_waitcnt(0);
    __syncthreads();
    for (int n = i; n < 256; n += 64) out[n] = lds[n];"""


@pytest.mark.parametrize(
    ("chip", "dwords"), [("mi250x", 1), ("mi300x", 1), ("mi355x", 1), ("mi355x", 3), ("mi355x", 4)]
)
def test_direct_to_lds_loads_land_in_lane_order(chip, dwords):
    x, out = np.arange(256, dtype=np.int32), np.zeros(256, np.int32)
    load = f"__builtin_amdgcn_load_to_lds(x + 4 * (63 - i), to, {4 * dwords}, 0, 0)"
    run(TO_LDS % load, chip, x=x, out=out)
    expected, stride = np.full(256, -1), 1 if dwords == 1 else 4
    expected[: 64 * stride].reshape(64, stride)[:, :dwords] = x.reshape(64, 4)[::-1, :dwords]
    np.testing.assert_array_equal(out, expected)


def test_a_direct_load_past_a_buffers_end_writes_zeros():
    x, out = np.arange(1, 17, dtype=np.int32), np.zeros(256, np.int32)
    load = "__builtin_amdgcn_raw_ptr_buffer_load_lds(buffer, to, 4, 4 * i, 0, 0, 0)"
    run(DESCRIPTOR + TO_LDS % load, x=x, out=out)
    assert out.tolist() == [*range(1, 11), *[0] * 54, *[-1] * 192]


@pytest.mark.parametrize(
    ("bits", "form"), [(16, "b64_v4i16"), (8, "b64_v2i32"), (6, "b96_v3i32"), (4, "b64_v2i32")]
)
def test_transposed_reads_give_each_lane_a_column(bits, form):
    x, out = random_bits(3, np.uint8, 1024), np.zeros(1024, np.uint8)
    body = f"""using v4i16 = short __attribute__((ext_vector_type(4)));
        using v2i32 = int __attribute__((ext_vector_type(2)));
        using v3i32 = int __attribute__((ext_vector_type(3)));
        using Row = {form[4:]};
        __shared__ int4 lds[64];
        lds[i] = ((int4*)x)[i];
        __syncthreads();
        auto* mine = (__attribute__((address_space(3))) Row*)(lds + i);
        *(Row*)(out + 16 * i) = __builtin_amdgcn_ds_read_tr{bits}_{form}(mine);"""
    run(body, "mi355x", x=x, out=out)
    count = int(form[1:3]) // bits

    def element(data, lane, n):
        return int.from_bytes(data[16 * lane : 16 * lane + 16], "little") >> n * bits & 2**bits - 1

    for lane, n in np.ndindex(64, count):
        source, place = divmod(16 * n + lane % 16, count)  # 16 lanes fetch rows of 16 elements
        assert element(out, lane, n) == element(x, lane // 16 * 16 + source, place)


@on_every_chip
def test_inline_assembly_with_its_own_loop_and_waits(chip):
    x, out = np.arange(64, dtype=np.int32), np.zeros(64, np.int32)
    body = r"""int value, trips = 3;
        asm volatile("global_load_dword %0, %2, off\n s_waitcnt vmcnt(0) ; now it is there\n"
                     "1: v_add_u32 %0, %0, %0\n s_sub_u32 %1, %1, 1\n s_cmp_lg_u32 %1, 0\n"
                     "s_cbranch_scc1 1b"
                     : "=&v"(value), "+s"(trips) : "v"(x + i) : "scc");
        out[i] = value;"""
    run(body, chip, x=x, out=out)
    np.testing.assert_array_equal(out, 8 * x)


LDS_READ = r"""__shared__ float lds[256];
    for (int n = i; n < 256; n += 64) lds[n] = n;
    __syncthreads();
    float four[4];
    unsigned address = (uintptr_t)(lds + 4 * i);
    asm volatile("ds_read_b128 %0, %1\n s_waitcnt lgkmcnt(0)"
                 : "=v"(*(float4*)four) : "v"(address) : "memory");
    out[i] = four[0] + four[3];"""


def test_a_vector_type_as_the_output_of_inline_assembly():
    out = np.zeros(64, np.float32)
    kernel = gt.compile(f"__global__ void k(float* out) {{ int i = threadIdx.x; {LDS_READ} }}")
    kernel.launch(1, 64, out)
    np.testing.assert_array_equal(out, 8 * LANE + 3)


def test_an_instruction_that_the_simulator_lacks_is_named():
    with pytest.raises(gt.KernelFault, match="v_cubeid_f32") as caught:
        run("x[i] = __builtin_amdgcn_cubeid(x[i], 1, 2);", x=np.zeros(64, np.float32))
    assert caught.value.kind == "unsupported"
