import pytest

import gemm_tutorial as gt


@pytest.fixture(scope="session")
def edited():
    """A course kernel with some of its text replaced, taken as a learner's own would be."""

    def edit(name, edits, **options):
        kernel = gt.course_kernel(name)
        text = kernel.source
        for old, new in edits.items():
            assert old in text
            text = text.replace(old, new)
        compiled = gt.compile(text, kernel.kernel.name)
        return compiled.as_gemm(kernel.tile, kernel.block, **options)

    return edit
