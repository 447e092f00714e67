"""How often each stopping rule spares the best of eight agents whose episode returns are noisy.

A return is exponential, around a level that grows with the agent's skill, and an episode takes as
many steps as it returns. The agents run one after another, and the best is the fifth.
"""

import argparse
import random

from contenders import Assay, Problem

SKILLS = [0.9, 0.5, 0.7, 0.3, 1.0, 0.0, 0.01, 0.02]
STEPS = 20_000


def steps_of_agents(rule: str, seed: int, program: str) -> dict[float, int]:
    problem = Problem([{"name": "skill", "values": SKILLS}], seed)
    study = Assay(
        program, problem, {"search": "grid", "stopping": rule, "objective": {"maximize": "value"}}
    )
    steps = {}
    while asked := study.ask():
        trial, skill, step = asked[0], asked[1]["skill"], 0
        episodes = random.Random(f"{seed} {skill}")
        while step < STEPS:
            value = min(500, round(8 + episodes.expovariate(1 / (20 + 400 * skill * step / STEPS))))
            step += value
            if study.report(trial, step, value) == "stop":
                break
        else:
            study.tell(trial, value)
        steps[skill] = min(step, STEPS)
    study.close()
    return steps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--assay", default="build/bin/assay", help="the program's path")
    options = parser.parse_args()
    for rule in ("auto", "median", "asha"):
        seeds = range(options.first_seed, options.first_seed + options.seeds)
        studies = [steps_of_agents(rule, seed, options.assay) for seed in seeds]
        spared = sum(steps[max(SKILLS)] == STEPS for steps in studies) / len(studies)
        spent = sum(sum(steps.values()) for steps in studies) / (len(studies) * len(SKILLS) * STEPS)
        print(f"{rule:8}spares the best in {spared:.0%} of studies, for {spent:.0%} of the steps")


if __name__ == "__main__":
    main()
