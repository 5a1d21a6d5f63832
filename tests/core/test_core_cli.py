"""The `gemm-tutorial` command. The workshop's commands are tested in tests/course."""

import re
import subprocess
import sys

import pytest

from gemm_tutorial import catalog, cli, devices


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Gives the exit status, or the message that takes its place, and what was printed."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["gemm-tutorial", *line.split()])
        with pytest.raises(SystemExit) as raised:
            cli.main()
        return raised.value.code, capsys.readouterr().out

    return run


def test_help_lists_the_commands():
    text = subprocess.check_output([sys.executable, "-m", "gemm_tutorial", "--help"])
    for name in (b"lab", b"doctor", b"bench", b"sweep", b"new", b"grade", b"export"):
        assert re.search(rb"\b%s +\w" % name, re.sub(rb"\x1b\[[\d;]*m", b"", text))


def test_doctor_says_which_devices_work_and_why_the_others_do_not(command, monkeypatch):
    probe = devices.probe
    monkeypatch.setattr(devices, "probe", lambda n: "No driver." if n in devices.GPUS else probe(n))
    status, printed = command("doctor")
    assert status == 0
    assert re.findall(r"^(\S+) +yes", printed, re.MULTILINE) == list(devices.SIMULATED)
    assert re.findall(r"^(\S+) +no +No driver", printed, re.MULTILINE) == list(devices.GPUS)
    assert "A report needs a GPU" in command("doctor --report")[0]


def test_bench_prints_the_ladder_and_writes_its_plot(command, tmp_path):
    status, printed = command("bench")
    assert status == 0
    assert printed.startswith("3328×4096×4096 in fp16 on sim:mi300x")
    rows = dict(re.findall(r"^(\w+) +([\d,.]+)  predicted$", printed, re.MULTILINE))
    assert tuple(rows) == catalog.LADDER
    assert float(rows["pipelined"]) > 100 * float(rows["naive"])
    assert re.search(r"published, .*https://", printed)
    assert (tmp_path / "ladder.png").read_bytes().startswith(b"\x89PNG")


def test_bench_needs_no_jupyter(tmp_path):
    absent = "import sys; sys.modules.update(IPython=None, ipywidgets=None, nbformat=None)"
    script = f"{absent}; from gemm_tutorial.cli import main; main()"
    subprocess.run([sys.executable, "-c", script, "bench", "xor_swizzle"], cwd=tmp_path, check=True)
    assert (tmp_path / "ladder.png").exists()


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("bench niave", "Did you mean naive"),
        ("bench -m 0", "M must be a whole number"),
        ("bench xor_swizzle -k 33", "K to be a multiple of 32"),
        ("bench --device sim:mi999", "Simulated devices"),
        ("bench --plot absent/ladder.png", "a folder that exists"),
        ("sweep absent.json", "absent.json"),
        ("sweep tiles.json --csv tiles.json", "give a new file"),
        ("grade absent", "no folder or notebook"),
    ],
)
def test_bad_input_is_one_message_and_writes_nothing(command, tmp_path, line, says):
    message, _ = command(line)
    assert message.startswith("gemm-tutorial: ") and says in message
    assert not list(tmp_path.iterdir())
