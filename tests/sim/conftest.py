import pytest

import gemm_tutorial as gt


@pytest.fixture
def fault_of():
    def launch(source, grid, block, *args, device=None, defines=None, **options):
        kernel = gt.compile(source, device=device, defines=defines)
        with pytest.raises(gt.KernelFault) as raised:
            kernel.launch(grid, block, *args, **options)
        return raised.value

    return launch
