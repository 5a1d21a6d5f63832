"""gt.compile: names, errors, targets and the cache of builds."""

import pickle
import subprocess
import sys

import numpy as np
import pytest

import gemm_tutorial as gt
from gemm_tutorial import devices
from gemm_tutorial.devices import clang, diagnostics
from gemm_tutorial.devices.simulated import SimulatedDevice
from gemm_tutorial.sim.chips import chip_for_arch

STORE = "__global__ void store(int* out) { *out = VALUE; }"
WIDE_MFMA = """\
using half8 = _Float16 __attribute__((ext_vector_type(8)));
using float16 = float __attribute__((ext_vector_type(16)));
__global__ void wide(const half8* a, float16* c) {
    *c = __builtin_amdgcn_mfma_f32_32x32x16_f16(a[0], a[1], *c, 0, 0, 0);
}"""


def stored(source, **options):
    out = np.zeros(1, np.int32)
    gt.compile(source, **options).launch(1, 1, out)
    return out[0]


def test_import_loads_no_jupyter_compiler_or_gpu_binding():
    code = "import sys, gemm_tutorial; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    heavy = {"IPython", "ipywidgets", "matplotlib", "pandas", "numba", "ziglang", "hip", "cuda"}
    assert "gemm_tutorial.kernel" in loaded
    assert not heavy & set(loaded)


def test_an_edit_to_the_source_a_define_or_a_header_runs_the_new_code(tmp_path):
    file, outer, inner = (tmp_path / name for name in ("k.hip", "outer.hpp", "inner.hpp"))
    outer.write_bytes(b'#include "inner.hpp"')
    for header, source, define in [(1, 10, 100), (2, 10, 100), (2, 20, 100), (2, 20, 200)]:
        inner.write_bytes(b"#define VALUE %d + FROM_SOURCE + FROM_DEFINE" % header)
        file.write_bytes(f'#include "outer.hpp"\n#define FROM_SOURCE {source}\n{STORE}'.encode())
        assert stored(file, defines={"FROM_DEFINE": define}) == header + source + define


def test_a_build_is_reused_for_its_own_target_and_remade_if_damaged(tmp_path, monkeypatch):
    runs, run = [], clang._run
    monkeypatch.setattr(clang, "_run", lambda *given: runs.append(given) or run(*given))
    monkeypatch.setenv("GEMM_TUTORIAL_CACHE", str(tmp_path))
    for device, expected in [("sim:mi300x", 1), ("sim:mi300x", 1), ("sim:mi355x", 2)]:
        assert stored(STORE, defines={"VALUE": 7}, device=device) == 7
        assert len(runs) == expected
    for entry in tmp_path.glob("*/*"):
        entry.write_bytes(entry.read_bytes()[:100])
    assert stored(STORE, defines={"VALUE": 7}) == 7
    assert len(runs) == 3


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_reads_like_a_clean_one(tmp_path, encoding):
    file = tmp_path / "mon noyau à moi.HIP"
    file.write_bytes(f"// 2×2\r\n#define VALUE \\\r\n 5\r\n{STORE}\r\n".encode(encoding))
    assert stored(str(file)) == 5


def test_hips_headers_need_no_rocm():
    headers = "".join(f"#include <hip/hip_{name}.h>\n" for name in ("runtime", "fp16", "bf16"))
    value = "__half2float(__float2half(3)) * __bfloat162float(__float2bfloat16(4))"
    assert stored(headers + STORE, defines={"VALUE": value}) == 12


def test_a_template_needs_no_c_linkage_and_a_misspelt_name_lists_the_kernels():
    source = f"template <int VALUE> {STORE}\nnamespace mine {{ __global__ void other() {{}} }}"
    assert stored(source, name="store<6 * 7>") == 42
    for name in ("stor<1>", None):
        with pytest.raises(gt.CompileError, match="store, mine::other"):
            gt.compile(source, name)
    with pytest.raises(gt.CompileError, match="needs all of its arguments"):
        gt.compile(source, "store")


@pytest.mark.parametrize(
    "source",
    [
        "__global__ void f(int* x) {\n\n    *x = undeclared;\n}",
        '#include "mma.hpp"\n__global__ void f() {\n    Mma<half, 7, 7, 7>::C sums;\n}',
    ],
    ids=["own", "in a header"],
)
def test_a_compile_error_has_the_learners_line(source):
    with pytest.raises(gt.CompileError, match="line 3") as raised:
        gt.compile(source)
    assert pickle.loads(pickle.dumps(raised.value)).line == 3
    assert source.split("\n")[2].strip() in str(raised.value)


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ((b"__global__ void f() {}",), "HIP text or a path"),
        (("absent.hip",), "Cannot read .*absent.hip"),
        (("",), "no __global__ function"),
        ((STORE, "a\nb"), "a kernel's name"),
        ((STORE, None, "sim:mi999"), "Simulated devices: sim:mi300x"),
        ((STORE, None, None, ["VALUE"]), "defines must be a dict"),
        ((STORE, None, None, {"-o x": 1}), "Cannot define"),
    ],
)
def test_bad_requests_name_their_cause(arguments, says):
    with pytest.raises(gt.Error, match=says):
        gt.compile(*arguments)


def test_an_architecture_string_with_features_is_its_chip():
    assert chip_for_arch("gfx942:sramecc+:xnack-").arch == "gfx942"
    assert gt.numpy_dtype("fp8", "gfx942:sramecc+:xnack-") == gt.numpy_dtype("fp8", "gfx942")


def test_an_instruction_of_another_chip_gets_one_sentence():
    with pytest.raises(gt.CompileError) as raised:
        gt.compile(WIDE_MFMA)
    sentence = 'exists on gfx950 (MI355X) but not on gfx942, so use device="sim:mi355x".'
    assert str(raised.value).split("\n")[0].endswith(sentence)
    assert gt.compile(WIDE_MFMA, device="sim:mi355x").name == "wide"


@pytest.fixture
def nvidia_default(monkeypatch):
    """Call it to make the default a card whose compiler answers any source with this error."""

    def install(problem):
        def refuse(source):
            raise diagnostics.compile_error(f"kernel.hip(1): error: {problem}", source, "sm_90a")

        card = SimulatedDevice("mi300x")
        vars(card).update(name="nvidia:0", model="H100", predicted=False, compile=refuse)
        monkeypatch.setattr(devices, "_default", lambda: (card, ""))
        return card

    return install


NO_BUILTIN = 'identifier "__builtin_amdgcn_mfma_f32_32x32x16_f16" is undefined'
NO_TYPE = 'identifier "_Float16" is undefined'


@pytest.mark.parametrize("problem", [NO_BUILTIN, NO_TYPE])
def test_the_default_gpu_hands_over_to_a_chip_that_has_the_builtin(nvidia_default, capsys, problem):
    card = nvidia_default(problem)
    assert gt.compile(WIDE_MFMA).device.name == "sim:mi355x"
    (note,) = capsys.readouterr().out.splitlines()
    assert note.startswith("Using sim:mi355x, since H100 cannot") and "mi300x" not in note
    with pytest.raises(gt.CompileError):  # one that was asked for never turns into another
        gt.compile(WIDE_MFMA, device=card)


@pytest.mark.parametrize(("problem", "says"), [(NO_BUILTIN, "typo"), (NO_TYPE, "_Float16")])
def test_source_that_no_device_can_build_stays_an_error(nvidia_default, capsys, problem, says):
    nvidia_default(problem)
    with pytest.raises(gt.CompileError, match=says):
        gt.compile(STORE.replace("VALUE", "typo"))
    assert not capsys.readouterr().out
