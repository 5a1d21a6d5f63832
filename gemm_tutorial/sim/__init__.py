"""A simulator of AMD's CDNA machine code. It knows nothing of GEMM.

    assembly.parse(text)             clang's assembly -> a Module, with one Program per kernel
    run.run(program, launch, chip)   results, checks and a LaunchReport
    timing.predict(...)              a predicted Timing, from a few workgroups' traces

This file imports nothing, so that the GPU paths can use `launch` and `chips` without loading Numba.
"""
