"""A learner's first minutes, in a real browser, on the server that `gemm-tutorial lab` starts."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
import urllib.error
import urllib.request

import pytest

from gemm_tutorial.course.exercise import find

pytestmark = pytest.mark.integration
playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

PATIENCE = 240  # seconds; only a failure waits this long


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """The server's own description of itself: its url and token."""
    home = tmp_path_factory.mktemp("lab")
    private = ("JUPYTER_RUNTIME_DIR", "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR")
    environment = os.environ | {name: str(home / name) for name in private}
    settings = home / "JUPYTER_CONFIG_DIR/lab/user-settings/@jupyterlab/notebook-extension"
    settings.mkdir(parents=True)
    # Otherwise JupyterLab takes cells that are off the screen out of the page.
    (settings / "tracker.jupyterlab-settings").write_bytes(b'{"windowingMode": "none"}')
    command = [sys.executable, "-m", "gemm_tutorial", "lab", "--no-browser", "--allow-root"]
    server = subprocess.Popen([*command, "--port=0"], cwd=home, env=environment)
    try:
        deadline = time.monotonic() + PATIENCE
        while not list(home.glob("JUPYTER_RUNTIME_DIR/jpserver-*-open.html")):
            assert server.poll() is None and time.monotonic() < deadline
            time.sleep(0.2)
        yield json.loads(next(home.glob("JUPYTER_RUNTIME_DIR/jpserver-*.json")).read_bytes())
    finally:
        server.terminate()
        server.wait()


@pytest.fixture
def page():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium on the path")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 1400, "height": 1000})
        page.set_default_timeout(PATIENCE * 1000)
        expect.set_options(timeout=PATIENCE * 1000)
        yield page
        browser.close()


def test_the_server_wants_its_token(lab):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with pytest.raises(urllib.error.HTTPError, match="403"):
        direct.open(f"{lab['url']}api/contents")


def test_run_a_lesson_move_a_slider_and_pass_an_exercise(lab, page):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(f"{lab['url']}?token={lab['token']}")
    page.get_by_role("link", name="04 · K-first padding").click()
    lesson = page.locator(".jp-NotebookPanel", has=page.locator("h1", has_text="K-first"))

    # Before anything has run, a saved picture stands in for the widget.
    banks = lesson.locator(".jp-CodeCell", has_text="explore_banks")
    picture = banks.locator("img")
    expect(picture).to_have_attribute("alt", re.compile("Rows of 96 bytes.*4-way"))
    assert picture.evaluate("image => image.decode().then(() => image.naturalWidth)") > 0

    expect(lesson.locator('.jp-Notebook-ExecutionIndicator[data-status="idle"]')).to_be_visible()
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator('.lm-Menu [data-command="runmenu:run-all"]').click()
    handle = banks.locator(".noUi-handle")
    expect(handle).to_be_attached()
    expect(lesson.locator(".jp-InputPrompt", has_text="*")).to_have_count(0)
    expect(lesson.locator('[data-mime-type="application/vnd.jupyter.stderr"]')).to_have_count(0)

    before = picture.get_attribute("src")
    handle.press("ArrowLeft")
    handle.press("ArrowLeft")
    expect(picture).to_have_attribute("alt", re.compile("Rows of 80 bytes.*2-way"))
    assert picture.get_attribute("src") != before

    task = find("pad_a_transpose")
    exercise = lesson.locator(".jp-CodeCell", has_text=f"%%exercise {task.name}")
    card = exercise.locator(".jp-OutputArea")
    expect(card).to_contain_text("Not started")
    card.get_by_text("Hint 1 of").click()
    expect(card.get_by_text("Hint 2 of")).to_be_visible()
    expect(card.get_by_text("Hint 3 of")).to_be_hidden()
    expect(exercise.locator(".cm-lineNumbers")).to_be_visible()
    exercise.locator(".cm-content").click()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.insert_text(f"%%exercise {task.name}\n{task.solution}")
    page.keyboard.press("Shift+Enter")
    expect(card).to_contain_text("Passed")

    assert all(url.startswith((lab["url"], "data:", "blob:")) for url in requested)
