"""Reading Tile Engine configs: what they hold, what the rules keep, and what is refused."""

import json
from collections import Counter
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gemm_tutorial as gt
from gemm_tutorial.tuning import EXAMPLES, ck_name

SHAPE_KEYS = [f"{prefix}_{axis}" for prefix in ("tile", "warp", "warp_tile") for axis in "mnk"]
LDS_BYTES = {"sim:mi300x": 64 * 1024, "sim:mi355x": 160 * 1024}


def small(**changes):
    """The small example, with some keys replaced or added. A list stands for its `values`."""
    config = json.loads((EXAMPLES / "small.json").read_text(encoding="utf-8"))
    for key, value in changes.items():
        section = "tile_config" if key.startswith(("tile", "warp")) else "trait_config"
        section = "problem" if key.startswith(("layout", "datatype")) else section
        config.setdefault(section, {})[key] = {"values": value} if type(value) is list else value
    return config


def by_brute_force(config, lds_bytes):
    """The names of the valid fp16 instances, from the rules as Composable Kernel states them."""
    keys = config | config.get("tile_config", {}) | config.get("trait_config", {})

    def values(key):
        entry = keys.get(key) or keys.get(f"kPad{key[-1].upper()}") or {"values": [False]}
        listed = entry.get("values") or range(entry["min"], entry["max"] + 1, entry.get("step", 1))
        return [value for value in listed if value not in entry.get("exclude", ())]

    warp_tiles = ["32x32x8", "32x32x16", "16x16x16", "16x16x32", "64x4x16", "4x64x16"]
    traits = "pipeline", "epilogue", "scheduler", "pad_m", "pad_n", "pad_k", "persistent"
    names = set()
    for sizes in product(*map(values, SHAPE_KEYS)):
        tile, waves, warp_tile = ("x".join(map(str, sizes[i : i + 3])) for i in (0, 3, 6))
        if waves not in ("1x4x1", "2x2x1", "4x1x1") or warp_tile not in warp_tiles:
            continue
        if any(sizes[i] % (sizes[i + 3] * sizes[i + 6]) for i in range(3)):
            continue
        for chosen in product(*map(values, traits)):
            pipeline, _, scheduler = chosen[:3]
            fits = (sizes[0] + sizes[1]) * sizes[2] * 2 <= lds_bytes // (1 + (pipeline == "compv4"))
            if fits and (pipeline == "mem" or scheduler == "intrawave"):
                names.add("_".join(["gemm_fp16_rcr", *map(str, chosen), tile, waves, warp_tile]))
    return names


@pytest.fixture(scope="module")
def published(shared):
    return shared / "data" / "tile-configs"


@pytest.mark.parametrize("device", LDS_BYTES)
def test_every_published_fp16_config_gives_the_instances_that_the_rules_allow(published, device):
    others = "default_config_fp8.json", "preshuffle_user_provided_config.json"
    files = [file for file in published.glob("*.json") if file.name not in others]
    assert len(files) == 9
    for file in files:
        expected = by_brute_force(json.loads(file.read_bytes()), LDS_BYTES[device])
        assert expected
        assert sorted(map(ck_name, gt.load_configs(file, device))) == sorted(expected), file.name


def test_the_published_benchmark_config(published):
    configs = gt.load_configs(published / "benchmark.json", "sim:mi300x")
    assert list(configs.funnel.values()) == [65_610, 43_740, 14_580, 1_620, 1_368, 562]
    assert Counter(c.pipeline for c in configs) == {"compv3": 169, "compv4": 55, "mem": 338}
    assert (4, 64, 16) in {config.warp_tile for config in configs}
    assert len(gt.load_configs(published / "benchmark.json", "sim:mi355x")) == 1_087


def test_the_published_fp8_config_sets_the_type(published):
    configs = gt.load_configs(published / "default_config_fp8.json")
    assert {config.dtype for config in configs} == {"fp8"}
    assert {c.warp_tile for c in configs} == {(32, 32, 16), (32, 32, 32), (16, 16, 32)}
    assert len(configs) == 2 * 3 * 3 * 4 * 2  # tiles, waves, warp tiles, pipelines, epilogues


def test_the_published_preshuffle_config_is_refused_by_name(published):
    message = r"preshuffle_user.*pipeline.*'preshufflev2'; we build 'mem', 'compv3' or 'compv4'"
    with pytest.raises(gt.ArgumentError, match=message):
        gt.load_configs(published / "preshuffle_user_provided_config.json")


def subsets(*values):
    return st.lists(st.sampled_from(values), min_size=1, max_size=2, unique=True)


@settings(max_examples=40)
@given(
    st.fixed_dictionaries(
        {
            **dict.fromkeys(("tile_m", "tile_n", "tile_k"), subsets(64, 128, 160, 256, 48)),
            **dict.fromkeys(("warp_m", "warp_n"), subsets(2, 1, 4)),
            **dict.fromkeys(("warp_tile_m", "warp_tile_n"), subsets(16, 32, 4, 64)),
            "warp_tile_k": subsets(16, 32, 8),
            "pipeline": subsets("mem", "compv3", "compv4"),
            "scheduler": subsets("intrawave", "interwave"),
        }
    )
)
def test_each_combination_is_either_an_instance_or_rejected_with_a_reason(changes):
    config = small(**changes)
    configs = gt.load_configs(config)
    assert set(map(ck_name, configs)) == by_brute_force(config, LDS_BYTES["sim:mi300x"])
    rejected, left = list(configs.rejected()), list(configs.funnel.values())
    by_rule = Counter(each.rule for each in rejected)
    assert [by_rule[rule] for rule in range(1, 6)] == [left[i] - left[i + 1] for i in range(5)]
    for each in rejected[:5]:
        assert each.reason in configs.why(**each.traits)


@pytest.mark.parametrize(
    ("traits", "answer"),
    [
        ({"pipeline": "CompV3", "scheduler": "interwave"}, "Rule 1"),
        ({"waves": (4, 4)}, "4x4x1 waves are not one of 1x4x1, 2x2x1, 4x1x1"),
        ({"warp_tile": (16, 32, 16)}, "gfx942 has no 16x32x16 for fp16"),
        ({"tile": (160, 64, 64), "waves": (4, 1), "warp_tile": (16, 16, 16)}, "M, 160 is not"),
        ({"tile": (256, 256, 64), "pipeline": "compv4"}, "131,072 bytes of LDS, and MI300X has"),
        ({"tile": (96, 64, 64)}, "The file does not list tile 96x64x64"),
        ({"tile": (256, 256, 64), "pipeline": "mem"}, "No rule rejects that. It also depends on"),
    ],
)
def test_why(traits, answer):
    assert answer in gt.load_configs(EXAMPLES / "wide.json").why(**traits)


@pytest.mark.parametrize("traits", [{"tiles": (64, 64, 64)}, {"tile": 64}, {"waves": (0, 4)}])
def test_why_refuses_a_question_that_makes_no_sense(traits):
    with pytest.raises(gt.ArgumentError, match=next(iter(traits))):
        gt.load_configs(small()).why(**traits)


def test_ranges_are_inclusive_and_values_win():
    config = small(
        tile_m={"min": 64, "max": 192, "step": 32, "exclude": [96, 7]},
        tile_n={"values": [32, 32], "min": 64, "max": 128},
    )
    tiles = [each.tile[:2] for each in gt.load_configs(config) if each.pipeline == "mem"]
    assert tiles == [(64, 32), (128, 32), (160, 32), (192, 32)]


def test_the_flat_form_reads_like_the_nested_one():
    nested = small(datatype=["bf16"], layout_b=["r"], pad_m=[True])
    flat = nested["problem"] | nested["tile_config"] | nested["trait_config"]
    flat |= {f"kPad{axis.upper()}": flat.pop(f"pad_{axis}") for axis in "mnk"}
    assert gt.load_configs(flat) == gt.load_configs(nested)
    assert {(c.dtype, c.layout, c.pad_m) for c in gt.load_configs(flat)} == {("bf16", "rrr", True)}


def test_options_and_arguments_reach_the_instances():
    config = small(persistent=[True], datatype=["fp16", "bf16"])
    config |= {"k_block_per_cu": 2, "permute_n": False, "structured_sparsity": [False]}
    first = gt.load_configs(config, dtype="BF16", layout="CRR")[0]
    assert (first.dtype, first.layout) == ("bf16", "crr")
    assert (first.persistent, first.min_workgroups_per_cu) == (True, 2)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.upper().replace("FALSE", "false").encode(),
        lambda text: text.replace('"mem"', '" mem "').encode(),
        lambda text: text.replace("128", "128.0").replace("32", '"32"').encode(),
    ],
    ids=["bom", "utf-16", "crlf", "capitals", "spaces", "numbers"],
)
def test_a_file_saved_in_another_way_reads_the_same(save, tmp_path):
    file = tmp_path / "ünï code.json"
    file.write_bytes(save((EXAMPLES / "small.json").read_text(encoding="utf-8")))
    assert gt.load_configs(file) == gt.load_configs(EXAMPLES / "small.json")


EVERY = {"min": 1, "max": 4096}


@pytest.mark.parametrize(
    ("config", "arguments", "words"),
    [
        (small(pipeline=["preshuffle"]), {}, ["pipeline", "preshuffle", "'mem', 'compv3'"]),
        (small(tile_q=[64]), {}, ["tile_config.tile_q", "not a known key", "tile_m, tile_n"]),
        (small(tile_m={"mn": 1}), {}, ["tile_m.mn", "values, min, max, step, exclude"]),
        (small(datatype={"value": []}), {}, ["problem.datatype.value", "values"]),
        (small(kPadM=[True]), {}, ["kpadm", "pad_m"]),
        (small() | {"colour": 1}, {}, ["colour", "tile_config, trait_config"]),
        (small() | {"permute_n": True}, {}, ["permute_n", "only be false"]),
        (small() | {"structured_sparsity": [False, True]}, {}, ["sparsity", "only be false"]),
        (small(tile_m={"min": 128, "max": 64}), {}, ["tile_m", "`min` 128 is above `max` 64"]),
        (small(tile_m={"values": [64], "exclude": [64]}), {}, ["tile_m", "removes every value"]),
        (small(tile_m=[]), {}, ["tile_m", "lists nothing"]),
        (small(epilogue=[]), {}, ["epilogue", "at least 1"]),
        (small(tile_m={"min": 64, "max": 128, "step": 0}), {}, ["tile_m.step", "greater than 0"]),
        (small(tile_m={"min": 64}), {}, ["tile_m", "`min` and `max`"]),
        (small(tile_m=[64.5]), {}, ["tile_m", "64.5", "integer"]),
        (small(tile_m=[True]), {}, ["tile_m", "true", "whole number"]),
        (small(tile_m=64), {}, ["tile_m", '{"values": [...]}']),
        ({"tile_config": small()["tile_config"]}, {}, ["trait_config is missing"]),
        ([small()], {}, ["JSON object"]),
        (small(datatype_a=["fp8"]), {"dtype": "fp16"}, ["datatype_a allows fp8", "for fp16"]),
        (small(datatype_a=["fp8"], datatype_b=["bf8"]), {}, ["datatype_b allows bf8", "is fp8"]),
        (small(datatype_c=["bf16"]), {}, ["datatype_c is bf16", "fp16 gives fp16"]),
        (small(datatype=["fp16", "bf16"]), {}, ["datatype lists fp16, bf16", "dtype="]),
        (small(layout_b=["c"]), {"layout": "rrr"}, ["layout_b allows c", "'rrr'"]),
        (small(layout_c=["c"]), {}, ["layout_c", "we build 'r'"]),
        (small(), {"dtype": "fp32"}, ["dtype is 'fp32'", "fp16, bf16, fp8, bf8, int8"]),
        (small(), {"layout": "tn"}, ["layout is 'tn'", "rcr, rrr, ccr, crr"]),
        (small(tile_m={"min": 1, "max": 10**18}), {}, ["tile_m", "the limit is 4,096"]),
        (small(**dict.fromkeys(SHAPE_KEYS, EVERY)), {}, ["combinations", "limit is 1,000,000,000"]),
        (small(tile_m=EVERY, tile_n=EVERY), {}, ["pass rules 1 to 3", "limit is 100,000"]),
    ],
    ids=lambda value: value[0] if type(value) is list and type(value[0]) is str else "",
)
def test_a_message_names_the_file_the_key_and_what_is_allowed(config, arguments, words, tmp_path):
    file = tmp_path / "mine.json"
    file.write_text(json.dumps(config), encoding="utf-8")
    with pytest.raises(gt.ArgumentError) as refusal:
        gt.load_configs(file, **arguments)
    assert [word for word in ("mine.json", *words) if word not in str(refusal.value)] == []


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not valid JSON"),
        (b'{\n"tile_config": {},\n}', r"not valid JSON.*line \d"),
        (b"\xff\x00\xfe binary", "not valid JSON"),
        (b"[" * 200_000, "not valid JSON"),
        (b'{"tile_config": {}, "tile_config": {}}', "'tile_config' appears twice"),
        (b'{"tile_config": {}, "TILE_CONFIG": {}}', "'tile_config' appears twice"),
        (b" " * (2**20 + 1), "the limit is 1,048,576"),
    ],
    ids=["empty", "comma", "binary", "deep", "twice", "twice in capitals", "huge"],
)
def test_a_file_that_is_no_config(content, message, tmp_path):
    (tmp_path / "bad.json").write_bytes(content)
    with pytest.raises(gt.ArgumentError, match=f"bad.json.*{message}"):
        gt.load_configs(tmp_path / "bad.json")


def test_a_path_that_is_no_file(tmp_path):
    for path in (tmp_path / "absent.json", tmp_path, "nul\0"):
        with pytest.raises(gt.ArgumentError, match="cannot be read"):
            gt.load_configs(path)
    for path in (None, 1):  # open() would take 1 for standard output, and close it
        with pytest.raises(gt.ArgumentError, match="path or a dict"):
            gt.load_configs(path)


WORDS = [*SHAPE_KEYS, "values", "min", "max", "step", "exclude", "problem", "tile_config", "kPadM"]
WORDS += ["trait_config", "datatype", "layout_a", "description", "permute_n", "int8", "c", "mem"]
words = st.sampled_from(WORDS) | st.text(st.characters(), max_size=4)
anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.integers(-1, 300) | st.floats() | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=4,
)


@settings(max_examples=300)
@given(st.data())
def test_any_damage_gives_instances_or_a_message(tmp_path_factory, data):
    config = node = small(datatype=["fp16"], layout_a=["r"])
    if data.draw(st.booleans(), label="flat"):
        config = node = config["problem"] | config["tile_config"] | config["trait_config"]
    while True:
        key = data.draw(st.sampled_from(list(node) if type(node) is dict else range(len(node))))
        if type(node[key]) not in (dict, list) or data.draw(st.integers(0, 3)) == 0:
            break
        node = node[key]
    if type(node) is dict and data.draw(st.booleans(), label="another key"):
        key = data.draw(words)
    node[key] = data.draw(anything)
    content = bytearray(json.dumps(config).encode())
    for _ in range(data.draw(st.sampled_from((0, 0, 0, 1, 3)), label="damaged bytes")):
        content[data.draw(st.integers(0, len(content) - 1))] = data.draw(st.integers(0, 255))
    file = tmp_path_factory.getbasetemp() / "fuzzed.json"
    file.write_bytes(content)
    try:
        configs = gt.load_configs(file)
    except gt.Error as error:
        assert "fuzzed.json" in str(error)
    else:
        assert len(set(configs)) == list(configs.funnel.values())[-1]
