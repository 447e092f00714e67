#!/bin/bash
# The driver as a Slurm job. A site may add #SBATCH lines here, and commands below.
# The study's setup lines are for its executors, which inherit this job's environment.
set -e
cd @work_dir@
# Without exec, the warning of the time limit would end this shell and never reach the driver.
exec @command@
