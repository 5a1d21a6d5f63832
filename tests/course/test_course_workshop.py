"""Copying the lessons out, exporting them, and a room that starts all at once."""

import os
import re
import subprocess
import sys

import pytest

from gemm_tutorial.course import commands, workspace
from gemm_tutorial.course.notebook import shipped
from gemm_tutorial.errors import ArgumentError


def test_new_copies_every_lesson_and_never_overwrites(tmp_path):
    folder = tmp_path / "mon cours à moi"
    commands.new(folder)
    assert {path.name for path in folder.iterdir()} == {path.name for path in shipped()}

    edited, deleted = (folder / path.name for path in shipped()[1:3])
    edited.write_text("my work", encoding="utf-8")
    deleted.unlink()
    commands.new(folder)
    assert edited.read_text(encoding="utf-8") == "my work"
    assert deleted.read_bytes() == shipped()[2].read_bytes()


def test_new_names_a_folder_that_it_cannot_make(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(ArgumentError, match="cannot be copied to"):
        commands.new(tmp_path / "file" / "course")


def test_lab_inside_a_copy_opens_that_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert workspace.default_folder() == workspace.DEFAULT
    commands.new(tmp_path)
    assert workspace.default_folder().samefile(tmp_path)
    monkeypatch.chdir(shipped()[0].parent)
    assert workspace.default_folder() == workspace.DEFAULT


def test_the_exported_site_is_whole_and_fetches_nothing(tmp_path):
    commands.export(tmp_path)
    pages = {path.name: path.read_text(encoding="utf-8") for path in tmp_path.iterdir()}
    assert len(pages) == len(shipped())
    for page in pages.values():
        assert not re.search(r'src="(?!data:)|<link|<script|@import', page)
        assert set(re.findall(r'href="(?!https?:|#)([^"]+)', page)) <= set(pages)
    padding = pages["04_k_first_padding.html"]
    assert 'alt="One wave&#x27;s lanes over the LDS banks. Rows of 96 bytes.' in padding
    assert '<span class="kr">__global__</span>' in padding  # highlighted as C++, not as Python


def test_a_lesson_becomes_slides(tmp_path):
    commands.export(tmp_path, slides="4")
    page = (tmp_path / "04_k_first_padding.slides.html").read_text(encoding="utf-8")
    assert page.count("<section>") > 15
    with pytest.raises(ArgumentError, match=r"no lesson '99'.*04_k_first_padding"):
        commands.export(tmp_path, slides="99")


@pytest.mark.full
def test_thirty_processes_on_one_cold_cache_all_succeed(tmp_path):
    learner = """
import sys
import gemm_tutorial as gt
from gemm_tutorial.course.exercise import find
task = find("pad_long_rows")
print("ready", flush=True)
sys.stdin.read()
print(task.grade(task.solution).status, gt.benchmark("padding_k_first", 512, 512, 512).seconds)
"""
    cold = {"GEMM_TUTORIAL_CACHE": str(tmp_path), "NUMBA_CACHE_DIR": str(tmp_path / "numba")}
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "env": os.environ | cold}
    room = [subprocess.Popen([sys.executable, "-c", learner], **options) for _ in range(30)]
    try:
        assert all(process.stdout.readline().strip() == b"ready" for process in room)
        for process in room:
            process.stdin.close()
        (result,) = {process.stdout.read() for process in room}
        assert result.startswith(b"passed")
        assert [process.wait() for process in room] == [0] * 30
    finally:
        for process in room:
            process.kill()
