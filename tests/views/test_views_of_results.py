"""The ladder, the scorecard and listings."""

from dataclasses import replace

import matplotlib
import pytest

import gemm_tutorial as gt
from gemm_tutorial import views


@pytest.fixture(scope="module")
def predicted():
    return gt.benchmark("padding_k_first", 3328, 4096, 4096)


@pytest.fixture(scope="module")
def measured(predicted):
    """Stands for a GPU's result."""
    timing = replace(predicted.timing, seconds=1e-3, predicted=False, spread=0.02, why=None)
    return replace(predicted, name="on a card", timing=timing)


def series(picture):
    return {bars.get_label(): list(bars) for bars in picture.axes[0].containers}


def test_each_kind_of_figure_is_its_own_series(predicted, measured):
    picture = gt.plot([predicted, measured])
    widths = {name: [bar.get_width() for bar in bars] for name, bars in series(picture).items()}
    assert widths["predicted"] == [predicted.tflops]
    assert widths["measured"] == [measured.tflops]
    assert widths["published"] == [pytest.approx(609, abs=0.5)]
    assert widths["from the datasheet"] == [pytest.approx(1307.4, abs=0.1)]
    assert len(widths["measured on this CPU"]) == 1
    texts = [text.get_text() for text in picture.findobj(matplotlib.text.Text)]
    assert any("at 4096×4864×4160" in text for text in texts)
    assert any("https://" in text for text in texts)
    assert not any(text.startswith("112   ×") for text in texts)  # no ratio across kinds


def test_a_grouped_result_does_not_take_away_the_librarys_bar(predicted):
    assert "hipBLASLt" in gt.plot([predicted, replace(predicted, name="grouped", grouped=True)]).alt


def test_a_prediction_carries_the_models_error(predicted):
    spread = predicted.timing.spread
    (band,) = series(gt.plot(predicted))[f"the model's error, ±{spread:.0%}"]
    assert band.get_x() == pytest.approx(predicted.tflops * (1 - spread))
    assert band.get_width() == pytest.approx(predicted.tflops * 2 * spread)


def test_results_of_different_shapes_say_which_is_which(predicted):
    alt = gt.plot([predicted, gt.benchmark("padding_k_first", 512, 512, 512)]).alt
    assert "3328×4096×4096" in alt
    assert "512×512×512" in alt


def test_the_scorecard_keeps_predicted_and_measured_apart(predicted, measured):
    rows = [row.split() for row in repr(views.scorecard(predicted, measured)).splitlines()]
    assert rows[2] == ["TFLOP/s,", "predicted", f"{predicted.tflops:.0f}", "–"]
    assert rows[3] == ["TFLOP/s,", "measured", "–", "112"]


def test_plot_picks_the_picture_by_type(predicted):
    naive = gt.course_kernel("naive")
    lazy = naive.with_source(naive.source.replace("col >= N", "col >= N - 1"))
    assert gt.plot(gt.check(lazy, [(20, 30, 4)])).alt.startswith("20×30×4: 20 of 600 elements")
    assert gt.plot(predicted.timing).alt == views.timeline(predicted).alt
    assert gt.plot(predicted.report).alt.startswith("Occupancy")
    for subject, says in ((3, "not int"), ([], "empty"), (["naive"], "gt.benchmark")):
        with pytest.raises(gt.ArgumentError, match=says):
            gt.plot(subject)
    with pytest.raises(gt.ArgumentError, match="it passed"):
        gt.plot(predicted.verdict)


def test_names_and_source_stay_text(predicted):
    name = '"><script>$\\oops$'
    picture = gt.plot({name: predicted})._repr_mimebundle_()[0]["text/html"]
    card = views.scorecard({name: predicted}).html
    for html in (picture, card, views.source(f"// {name}").html, views.diff("", f"{name};").html):
        assert "<script>" not in html
        assert "&lt;" in html


def test_drawing_leaves_the_learners_own_matplotlib_settings(predicted):
    before = matplotlib.rcParams.copy()
    assert len(gt.plot(predicted).png()) < 40_000
    assert matplotlib.rcParams == before


def test_listings_number_lines_as_the_compiler_does(tmp_path):
    file = tmp_path / "saved on Windows.hip"
    file.write_bytes(b"\xef\xbb\xbf\r\n/* one\r\n   two */\r\nint a;\r\nint b;\r\n")
    assert repr(views.source(file, "two", "int a")) == "   3      two */\n   4   int a;"
    changed = views.diff("int a;\nint b;", "int z;\nint a;\nint c;", context=0)
    assert repr(changed).split("\n") == [
        "   1 + int z;",
        "       ⋯",
        "     - int b;",
        "   3 + int c;",
    ]
    with pytest.raises(gt.ArgumentError, match="contains 'absent'"):
        views.source(file, "absent")
    with pytest.raises(gt.ArgumentError, match="Cannot read"):
        views.source(tmp_path / "absent.hip")
