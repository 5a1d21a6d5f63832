"""The validator and the simulator judge a schedule in unrelated ways, so each checks the other."""

from collections import Counter

import pytest
from schedule_mutations import mutant, shipped_schedules, simulate, small_schedules

from gemm_tutorial.tuning import schedule as sch


def tally(mutants):
    """How many were (accepted, clean), and the rules that stopped those which would have run."""
    outcomes, cautious = Counter(), Counter()
    for schedule in mutants:
        broken, verdict = sch.violations(schedule), simulate(schedule)
        assert broken or verdict, f"The validator accepts\n{schedule}\n{verdict}"
        outcomes[not broken, bool(verdict)] += 1
        if broken and verdict:
            cautious[broken[0].rule] += 1
            print(f"Rejected, but ran clean:\n{schedule}\n{broken[0]}")
    return outcomes, cautious


def test_a_few_mutants_run_clean_if_accepted():
    outcomes, _ = tally(mutant(each, seed) for seed, each in enumerate(small_schedules()[:4]))
    assert outcomes[True, True] and outcomes[False, False]


@pytest.mark.full
def test_hundreds_of_mutants_run_clean_if_accepted():
    """Run it with -s to see the counts that docs/schedules.md gives."""
    mutants = {}
    for schedules, total in ((small_schedules(), 270), (shipped_schedules(), 320)):
        seed = 0
        while len(mutants) < total:
            changed = mutant(schedules[seed % len(schedules)], seed)
            mutants[repr(changed)] = changed
            seed += 1
    outcomes, cautious = tally(mutants.values())
    print(f"\n{len(mutants)} mutants. Accepted, and clean: {outcomes[True, True]}.")
    print(f"Rejected, and failed: {outcomes[False, False]}.")
    print(f"Rejected, but clean: {outcomes[False, True]} {dict(cautious)}.")
    assert min(outcomes[True, True], outcomes[False, False]) > len(mutants) / 4
