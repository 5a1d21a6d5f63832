"""Write the shipped schedules out as the HIP files that the catalog names."""

from ...paths import KERNELS
from .generator import generate
from .shipped import SHIPPED
from .validator import validate

for name, functions in SHIPPED.items():
    schedules = [function() for function in functions]
    for schedule in schedules:
        validate(schedule)
    file = KERNELS / "scheduled" / f"{name}.hip"
    file.write_text(generate(schedules), encoding="utf-8", newline="\n")
    print(f"Wrote {file}")
