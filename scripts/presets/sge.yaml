# Grid Engine. With -notify, USR2 comes before the KILL of qdel.
submit: >-
  qsub -terse -N {name} -V -S /bin/bash -r n -notify -j y -o /dev/null (-q {queue}) (-A {account})
  (-pe smp {cpus}) (-l mem_free={memory_per_cpu}M) (-l gpu={gpus}) (-l h_rt={time}) {extra}
# This leaves memory out, since `-w v` takes any figure that hosts report to be zero.
dry_run: >-
  qsub -w v (-q {queue}) (-A {account}) (-pe smp {cpus}) (-l gpu={gpus}) (-l h_rt={time}) {extra}
list: qstat -u {user} -xml
pattern: '(?s)<JB_job_number>(?P<id>\d+)<.*?<JB_name>(?P<name>[^<]*)<.*?<state>(?P<state>[^<]*)<'
cancel: qdel {ids}
waiting: [qw, hqw, hRwq, Rq]
hopeless: [Eqw, Ehqw, EhRqw]
suspended: [s, S, T, ts, tS, tT, Rs, RS, RT]
ending: [dr, dt, ds, dS, dT, dRr]
