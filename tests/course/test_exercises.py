"""Every exercise is held to the same standard, so a new one needs no test of its own."""

import pytest

from gemm_tutorial.course.exercise import find, names
from gemm_tutorial.course.notebook import lessons

every_exercise = pytest.mark.parametrize("name", names())


@every_exercise
def test_the_solution_passes(name):
    exercise = find(name)
    grade = exercise.grade(exercise.solution)
    assert grade.status == "passed", grade.problems


@every_exercise
def test_the_starter_fails(name):
    exercise = find(name)
    grade = exercise.grade(exercise.starter)
    assert grade.status == "not started"
    assert grade.problems


@every_exercise
def test_each_mistake_fails_and_is_explained(name):
    exercise = find(name)
    assert len(exercise.mistakes) >= 2
    for mistake in exercise.mistakes:
        grade = exercise.grade(mistake.apply(exercise.solution))
        assert grade.status == "not yet", mistake.what
        assert mistake.says.lower() in grade.problems.lower(), mistake.what


@every_exercise
def test_it_has_hints_and_one_place_in_its_lesson(name):
    exercise = find(name)
    assert len(exercise.hints) >= 2
    places = [lesson.number for lesson in lessons() for each in lesson.exercises if each == name]
    assert places == [exercise.lesson]
