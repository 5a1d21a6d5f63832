"""The model's constants that all chips share. docs/accuracy.md gives the source of each.

Numba compiles some of them into cu.py and caches.py, and notices only edits to those files. After
changing one, delete this folder's __pycache__.
"""

# A SIMD is 16 lanes wide, so a wave issues at most one instruction every four cycles.
ISSUE_CYCLES = 4
TRANSCENDENTAL_CYCLES = 16
BRANCH_CYCLES = 16  # when taken: the instruction buffer refills

LDS_LATENCY_CYCLES = 48  # on top of an access's own cycles, which makes 60 for a 16-byte read
LDS_QUEUE = 8  # instructions, for each pair of SIMDs
LGKM_LIMIT, VM_LIMIT = 15, 63  # the most operations that each wait counter can count

MEMORY_QUEUE = 12  # instructions, for the CU
L1_BYTES_PER_CYCLE = 64
L2_LINE_BYTES = 128
WRITE_REQUEST_BYTES = 64  # from L1 to L2
SECTOR_BYTES = 32  # the smallest write from L2 to memory
DIRTY_SHARE_OF_L2 = 0.5  # how much of it stores can fill before they must wait for memory

# Power, as shares of what a matrix core draws on 16x16 MFMAs.
POWER_OF_VECTOR_ALU = 0.5

# Fitted, by benchmarks/accuracy/fit.py.
LAUNCH_SECONDS = 4.6e-6
QUEUEING = 0.73  # an L2 miss takes this much longer when memory is fully busy, and pro rata below
BASE_POWER = 0.43  # the share of the power limit that a loaded chip draws with no arithmetic
POWER_OF_32X32 = 1.37

# The mean error on the kernels that the fit did not see.
ERROR = 0.11
