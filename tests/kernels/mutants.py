"""Every barrier and explicit wait in the course's kernels, and a way to run without one."""

import re
from dataclasses import dataclass, field

import launching

from gemm_tutorial import catalog
from gemm_tutorial.config import GemmConfig
from gemm_tutorial.errors import KernelFault
from gemm_tutorial.paths import KERNELS

SYNCHRONISATION = re.compile(
    r"\b(__syncthreads|__threadfence|lds_barrier|wave_barrier|wait_counts<63, 0>"
    r"|loader\.template wait<[^>]*>)\(\);"
)
HEADERS = ("pipelines.hpp", "epilogues.hpp", "split_k.hpp", "port/amd.hpp")


@dataclass(frozen=True)
class Site:
    path: str  # from kernels/
    start: int
    end: int
    where: str  # the function that it is in, the call, and which such call it is there


def sites(path):
    text = (KERNELS / path).read_text(encoding="utf-8")
    seen = []
    for found in SYNCHRONISATION.finditer(text):
        function = re.findall(r"(?:void|bool) (\w+)\(", text[: found.start()])[-1]
        call = re.search(r"\w+(?=<|$)", found[1])[0]
        seen.append((function, call))
        yield Site(path, *found.span(), f"{function} {call} {seen.count(seen[-1])}")


@dataclass(frozen=True)
class Subject:
    """A kernel on a problem that takes it several times round each of its loops."""

    kernel: str | GemmConfig
    file: str
    shapes: list[tuple[int, int, int]]
    device: str = "sim:mi300x"
    options: dict = field(default_factory=dict)

    def sites(self):
        headers = HEADERS if isinstance(self.kernel, GemmConfig) else ()
        paths = self.file, *(f"include/{header}" for header in headers)
        return {site.where: site for path in paths for site in sites(path)}

    def outcome(self, where, folder):
        """The kind of fault, or "clean". A wrong result with no fault fails the test."""
        site = self.sites()[where]
        text = (KERNELS / site.path).read_text(encoding="utf-8")
        header = None if site.path == self.file else (folder, site.path.removeprefix("include/"))
        alter = launching.edited(text, text[: site.start] + "(void)0;" + text[site.end :], header)
        try:
            launching.run(self.kernel, self.shapes, self.device, alter=alter, **self.options)
        except KernelFault as fault:
            return fault.kind
        return "clean"


def _template(file="07_pipelined.hip", device="sim:mi300x", k=320, **traits):
    config = GemmConfig(tile=(64, 64, 64), **traits)
    grouped = file != "07_pipelined.hip"
    return Subject(config, file, [(128, 192, k)], device, {"grouped": grouped})


SUBJECTS = {
    **{
        name: Subject(name, catalog.ENTRIES[name].file, [(256, 128, 96)])
        for name in catalog.LADDER
        if name in catalog.ENTRIES
    },
    "mem": _template(pipeline="mem"),
    "mem, two buffers": _template(pipeline="mem", lds_buffers=2),
    "mem, interwave": _template(pipeline="mem", scheduler="interwave"),
    "compv3": _template(),
    "compv3, direct": _template(direct_to_lds=True),
    "compv3, direct, two buffers": _template(
        device="sim:mi355x", direct_to_lds=True, lds_buffers=2
    ),
    "compv4": _template(pipeline="compv4"),
    "compv4, direct": _template(device="sim:mi355x", pipeline="compv4", direct_to_lds=True),
    "unaligned": _template(k=147),
    "persistent": _template(persistent=True),
    "grouped, split-K": _template("12_grouped.hip", split_k=2),
    "persistent grouped": _template("14_persistent_grouped.hip", persistent=True),
}
