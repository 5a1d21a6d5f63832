"""`%%hip`, which compiles its cell."""

import shlex

from IPython.core.interactiveshell import InteractiveShell
from IPython.core.magic_arguments import argument, magic_arguments

from .course import magics
from .errors import ArgumentError
from .kernel import Kernel, compile


def register(shell: InteractiveShell) -> None:
    @magic_arguments("%hip")
    @argument("variable", nargs="?", help="what to call the kernel in Python; by default its name")
    @argument("-n", "--name", help='which kernel, if there are several: "gemm<128, 64>"')
    @argument("-d", "--device")
    @argument("-D", "--define", action="append", default=[], metavar="MACRO=VALUE")
    def hip(line: str, cell: str) -> Kernel:
        """Compile this cell, and bind the kernel to a Python variable."""
        try:
            given = hip.parser.parse_args(shlex.split(line))
        except ValueError as error:
            raise ArgumentError(f"Cannot read the %%hip line: {error}.") from None
        if given.variable and not given.variable.isidentifier():
            raise ArgumentError(f"{given.variable!r} is not a Python name. Did you mean --name?")
        pairs = (each.partition("=") for each in given.define)
        defines = {macro: value if equals else 1 for macro, equals, value in pairs}
        # The blank line stands for `%%hip`, so that line numbers are those that the cell shows.
        kernel = compile(f"\n{cell}", given.name, given.device, defines)
        shell.user_ns[given.variable or kernel.name.partition("<")[0].split("::")[-1]] = kernel
        return kernel

    shell.register_magic_function(hip, "cell")
    magics.register(shell)
