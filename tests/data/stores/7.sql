PRAGMA application_id = 1095979865;
PRAGMA user_version = 7;
BEGIN TRANSACTION;
CREATE TABLE attempts (
  id INTEGER PRIMARY KEY, trial INTEGER NOT NULL, repeat INTEGER NOT NULL, number INTEGER NOT NULL,
  ranks TEXT NOT NULL, budget REAL, checkpoint_source TEXT NOT NULL, cause TEXT NOT NULL,
  ending TEXT NOT NULL, detail TEXT NOT NULL, started_at REAL, ended_at REAL, shares TEXT NOT NULL DEFAULT '[]');
INSERT INTO "attempts" VALUES(1,0,0,1,'[[1,0,3,0,false]]',NULL,'','exited','exited','',0.018461892,0.033427851,'[]');
INSERT INTO "attempts" VALUES(2,0,1,1,'[[1,0,1,0,false]]',NULL,'','exited','exited','',0.033427851,0.038043667,'[]');
INSERT INTO "attempts" VALUES(3,1,0,1,'[[1,0,1,0,false]]',NULL,'','exited','exited','',0.038043667,0.046043529,'[]');
INSERT INTO "attempts" VALUES(4,1,1,1,'[[1,0,1,0,false]]',NULL,'','exited','exited','',0.046043529,0.050349405,'[]');
INSERT INTO "attempts" VALUES(5,2,0,1,'[[1,0,1,0,false]]',NULL,'','exited','exited','',0.050349405,0.071121538,'[]');
INSERT INTO "attempts" VALUES(6,2,1,1,'[[1,0,1,0,false]]',NULL,'','exited','exited','',0.071121538,0.071121538,'[]');
INSERT INTO "attempts" VALUES(7,3,0,1,'[[1,0,1,0,false]]',NULL,'','failed','failed','exit status 1',0.071121538,0.092536546,'[]');
INSERT INTO "attempts" VALUES(8,3,1,1,'[[1,0,1,0,false]]',NULL,'','failed','failed','exit status 1',0.092536546,0.092536546,'[]');
INSERT INTO "attempts" VALUES(9,0,2,1,'[[1,0,1,0,false]]',NULL,'','exited','exited','',0.092536546,0.099912511,'[]');
INSERT INTO "attempts" VALUES(10,0,3,1,'[[1,0,1,0,false]]',NULL,'','exited','exited','',0.099912511,0.103724723,'[]');
INSERT INTO "attempts" VALUES(11,1,2,1,'[[1,0,1,0,false]]',NULL,'','exited','exited','',0.103724723,0.108786642,'[]');
INSERT INTO "attempts" VALUES(12,1,3,1,'[[1,0,1,0,false]]',NULL,'','exited','exited','',0.108786642,0.118687318,'[]');
CREATE TABLE executors (
  id INTEGER PRIMARY KEY, name TEXT NOT NULL, launcher TEXT NOT NULL, host TEXT NOT NULL,
  boot TEXT NOT NULL, pid_space TEXT NOT NULL, pid INTEGER NOT NULL, start_ticks INTEGER NOT NULL,
  slots INTEGER NOT NULL, state TEXT NOT NULL, note TEXT NOT NULL, job TEXT NOT NULL,
  node TEXT NOT NULL, launched_at REAL, joined_at REAL, left_at REAL, was_lost INTEGER NOT NULL DEFAULT 0, pool INTEGER NOT NULL DEFAULT 0, leader TEXT NOT NULL DEFAULT '', held_seconds REAL NOT NULL DEFAULT 0);
INSERT INTO "executors" VALUES(1,'local-1','local','host','boot','pids',23248,556359,1,'gone','every trial has finished','','',0.0,0.018461892,0.120651805,0,0,'',0.0);
CREATE TABLE identity (
  one INTEGER PRIMARY KEY CHECK (one = 1), id TEXT NOT NULL, folder TEXT NOT NULL, path TEXT NOT NULL);
INSERT INTO "identity" VALUES(1,'69c450a188b1e534','10018824-1798586288.446450436','/project/runs/study');
CREATE TABLE points (
  trial INTEGER, repeat INTEGER, rank INTEGER, name TEXT, step REAL, value REAL, replaced_count INTEGER NOT NULL DEFAULT 0, replaced_total REAL DEFAULT 0,
  PRIMARY KEY (trial, repeat, rank, name, step)) WITHOUT ROWID;
INSERT INTO "points" VALUES(0,0,0,'loss',1.0,1.0,0,0.0);
INSERT INTO "points" VALUES(0,0,0,'loss',2.0,1.0,0,0.0);
INSERT INTO "points" VALUES(0,0,0,'loss',3.0,1.0,0,0.0);
INSERT INTO "points" VALUES(0,0,0,'size',1.0,3.0,0,0.0);
INSERT INTO "points" VALUES(0,0,0,'size',2.0,3.0,0,0.0);
INSERT INTO "points" VALUES(0,0,0,'size',3.0,3.0,0,0.0);
INSERT INTO "points" VALUES(0,1,0,'loss',1.0,1.0,0,0.0);
INSERT INTO "points" VALUES(0,1,0,'loss',2.0,1.0,0,0.0);
INSERT INTO "points" VALUES(0,1,0,'loss',3.0,1.0,0,0.0);
INSERT INTO "points" VALUES(0,1,0,'size',1.0,5.0,0,0.0);
INSERT INTO "points" VALUES(0,1,0,'size',2.0,5.0,0,0.0);
INSERT INTO "points" VALUES(0,1,0,'size',3.0,5.0,0,0.0);
INSERT INTO "points" VALUES(0,2,0,'loss',1.0,1.0,0,0.0);
INSERT INTO "points" VALUES(0,2,0,'loss',2.0,1.0,0,0.0);
INSERT INTO "points" VALUES(0,2,0,'loss',3.0,1.0,0,0.0);
INSERT INTO "points" VALUES(0,2,0,'size',1.0,1873291919.0,0,0.0);
INSERT INTO "points" VALUES(0,2,0,'size',2.0,1873291919.0,0,0.0);
INSERT INTO "points" VALUES(0,2,0,'size',3.0,1873291919.0,0,0.0);
INSERT INTO "points" VALUES(0,3,0,'loss',1.0,1.0,0,0.0);
INSERT INTO "points" VALUES(0,3,0,'loss',2.0,1.0,0,0.0);
INSERT INTO "points" VALUES(0,3,0,'loss',3.0,1.0,0,0.0);
INSERT INTO "points" VALUES(0,3,0,'size',1.0,313139016.0,0,0.0);
INSERT INTO "points" VALUES(0,3,0,'size',2.0,313139016.0,0,0.0);
INSERT INTO "points" VALUES(0,3,0,'size',3.0,313139016.0,0,0.0);
INSERT INTO "points" VALUES(1,0,0,'loss',1.0,9.0,0,0.0);
INSERT INTO "points" VALUES(1,0,0,'loss',2.0,9.0,0,0.0);
INSERT INTO "points" VALUES(1,0,0,'loss',3.0,9.0,0,0.0);
INSERT INTO "points" VALUES(1,0,0,'size',1.0,3.0,0,0.0);
INSERT INTO "points" VALUES(1,0,0,'size',2.0,3.0,0,0.0);
INSERT INTO "points" VALUES(1,0,0,'size',3.0,3.0,0,0.0);
INSERT INTO "points" VALUES(1,1,0,'loss',1.0,9.0,0,0.0);
INSERT INTO "points" VALUES(1,1,0,'loss',2.0,9.0,0,0.0);
INSERT INTO "points" VALUES(1,1,0,'loss',3.0,9.0,0,0.0);
INSERT INTO "points" VALUES(1,1,0,'size',1.0,5.0,0,0.0);
INSERT INTO "points" VALUES(1,1,0,'size',2.0,5.0,0,0.0);
INSERT INTO "points" VALUES(1,1,0,'size',3.0,5.0,0,0.0);
INSERT INTO "points" VALUES(1,2,0,'loss',1.0,9.0,0,0.0);
INSERT INTO "points" VALUES(1,2,0,'loss',2.0,9.0,0,0.0);
INSERT INTO "points" VALUES(1,2,0,'loss',3.0,9.0,0,0.0);
INSERT INTO "points" VALUES(1,2,0,'size',1.0,1873291919.0,0,0.0);
INSERT INTO "points" VALUES(1,2,0,'size',2.0,1873291919.0,0,0.0);
INSERT INTO "points" VALUES(1,2,0,'size',3.0,1873291919.0,0,0.0);
INSERT INTO "points" VALUES(1,3,0,'loss',1.0,9.0,0,0.0);
INSERT INTO "points" VALUES(1,3,0,'loss',2.0,9.0,0,0.0);
INSERT INTO "points" VALUES(1,3,0,'loss',3.0,9.0,0,0.0);
INSERT INTO "points" VALUES(1,3,0,'size',1.0,313139016.0,0,0.0);
INSERT INTO "points" VALUES(1,3,0,'size',2.0,313139016.0,0,0.0);
INSERT INTO "points" VALUES(1,3,0,'size',3.0,313139016.0,0,0.0);
INSERT INTO "points" VALUES(2,0,0,'loss',1.0,NULL,0,0.0);
INSERT INTO "points" VALUES(2,0,0,'loss',2.0,NULL,0,0.0);
INSERT INTO "points" VALUES(2,0,0,'loss',3.0,NULL,0,0.0);
INSERT INTO "points" VALUES(2,0,0,'size',1.0,3.0,0,0.0);
INSERT INTO "points" VALUES(2,0,0,'size',2.0,3.0,0,0.0);
INSERT INTO "points" VALUES(2,0,0,'size',3.0,3.0,0,0.0);
INSERT INTO "points" VALUES(2,1,0,'loss',1.0,NULL,0,0.0);
INSERT INTO "points" VALUES(2,1,0,'loss',2.0,NULL,0,0.0);
INSERT INTO "points" VALUES(2,1,0,'loss',3.0,NULL,0,0.0);
INSERT INTO "points" VALUES(2,1,0,'size',1.0,5.0,0,0.0);
INSERT INTO "points" VALUES(2,1,0,'size',2.0,5.0,0,0.0);
INSERT INTO "points" VALUES(2,1,0,'size',3.0,5.0,0,0.0);
INSERT INTO "points" VALUES(3,0,0,'loss',1.0,4.0,0,0.0);
INSERT INTO "points" VALUES(3,0,0,'loss',2.0,4.0,0,0.0);
INSERT INTO "points" VALUES(3,0,0,'loss',3.0,4.0,0,0.0);
INSERT INTO "points" VALUES(3,0,0,'size',1.0,3.0,0,0.0);
INSERT INTO "points" VALUES(3,0,0,'size',2.0,3.0,0,0.0);
INSERT INTO "points" VALUES(3,0,0,'size',3.0,3.0,0,0.0);
INSERT INTO "points" VALUES(3,1,0,'loss',1.0,4.0,0,0.0);
INSERT INTO "points" VALUES(3,1,0,'loss',2.0,4.0,0,0.0);
INSERT INTO "points" VALUES(3,1,0,'loss',3.0,4.0,0,0.0);
INSERT INTO "points" VALUES(3,1,0,'size',1.0,5.0,0,0.0);
INSERT INTO "points" VALUES(3,1,0,'size',2.0,5.0,0,0.0);
INSERT INTO "points" VALUES(3,1,0,'size',3.0,5.0,0,0.0);
CREATE TABLE progress (
  one INTEGER PRIMARY KEY CHECK (one = 1), state TEXT NOT NULL, note TEXT NOT NULL,
  epoch INTEGER NOT NULL, commits INTEGER NOT NULL, seed INTEGER NOT NULL, counts TEXT NOT NULL,
  total INTEGER, best INTEGER, last_attempt INTEGER NOT NULL, last_executor INTEGER NOT NULL,
  seconds REAL NOT NULL, steps REAL NOT NULL, has_fixed_units INTEGER, series TEXT NOT NULL DEFAULT '[]', bar REAL, is_ruled INTEGER NOT NULL DEFAULT 0, run_seconds REAL NOT NULL DEFAULT 0, gpu_seconds REAL NOT NULL DEFAULT 0, allocated_gpu_seconds REAL NOT NULL DEFAULT 0, discarded_seconds REAL NOT NULL DEFAULT 0, discarded_gpu_seconds REAL NOT NULL DEFAULT 0);
INSERT INTO "progress" VALUES(1,'finished','every trial has finished',1,16,7,'{"queued":0,"running":0,"paused":0,"completed":2,"stopped":0,"diverged":1,"failed":1}',4,0,12,1,0.126042632,36.0,0,'[["loss",["text",2,"step",1.0,false],"''loss'' is read from lines like `step=1 loss=1 size=3`, by step",""],["size",["text",2,"step",1.0,false],"''size'' is read from lines like `step=1 loss=1 size=3`, by step",""]]',1.0,1,0.040135309,0.0,0.0,0.0,0.0);
CREATE TABLE revisions (
  id INTEGER PRIMARY KEY, text TEXT NOT NULL, name TEXT NOT NULL, file TEXT NOT NULL,
  work_dir TEXT NOT NULL, relative_work_dir TEXT NOT NULL, settings TEXT NOT NULL);
INSERT INTO "revisions" VALUES(1,'command: [sh, -c, "for step in 1 2 3; do echo step=$step loss={x} size={seed}; done; [ {x} != 4 ]"]
parameters:
  x: [1, 9, "nan", 4, 0]
  kind: {value: [a, 2]}
objective: {minimize: loss}
metrics: {names: [size]}
search: grid
repeats: [3, 5]
retest: {top: 2, repeats: 2}
seed: 7
trials: 4
','study','study.yaml','/project','../..','[]');
CREATE TABLE runs (
  trial INTEGER, repeat INTEGER, seed INTEGER NOT NULL, state TEXT NOT NULL, reason TEXT NOT NULL,
  objectives TEXT NOT NULL, peak REAL, metrics TEXT NOT NULL, steps INTEGER NOT NULL,
  seconds REAL NOT NULL, reached REAL NOT NULL, marks TEXT NOT NULL, budget REAL,
  attempts INTEGER NOT NULL, failures INTEGER NOT NULL,
  losses INTEGER NOT NULL, failed_attempt INTEGER NOT NULL, folder TEXT NOT NULL,
  folder_in_doubt INTEGER NOT NULL, earlier_folders TEXT NOT NULL, owns_metrics_csv INTEGER NOT NULL,
  code TEXT NOT NULL, snapshot INTEGER NOT NULL,
  stop_state TEXT, stop_reason TEXT, stop_step REAL, stop_value REAL, stop_threshold REAL, is_retest INTEGER NOT NULL DEFAULT 0, series TEXT NOT NULL DEFAULT '', points_received INTEGER NOT NULL DEFAULT 0, has_lost_checkpoints INTEGER NOT NULL DEFAULT 0, stop_cause TEXT, fold TEXT NOT NULL DEFAULT '', peak_step REAL, earlier_passes TEXT NOT NULL DEFAULT '[]', noise REAL, start_steps REAL, peak_memory REAL, peak_gpu_memory REAL, gpu_share REAL, cpu_load REAL, least_memory_bytes INTEGER NOT NULL DEFAULT 0, least_gpus REAL NOT NULL DEFAULT 0, earlier TEXT NOT NULL DEFAULT '[]',
  PRIMARY KEY (trial, repeat)) WITHOUT ROWID;
INSERT INTO "runs" VALUES(0,0,3,'completed','','[1.0]',1.0,'{"loss":[3.0,1.0],"size":[3.0,3.0]}',3,0.008748429,3.0,'[]',NULL,1,0,0,0,'trials/0/seed-3',0,'[]',0,'',0,NULL,NULL,NULL,NULL,NULL,0,'{"loss":["text",2,"step",1.0,false],"size":["text",2,"step",1.0,false]}',6,0,NULL,'',1.0,'[]',NULL,NULL,7.0,NULL,NULL,NULL,0,0.0,'[]');
INSERT INTO "runs" VALUES(0,1,5,'completed','','[1.0]',1.0,'{"loss":[3.0,1.0],"size":[3.0,5.0]}',3,0.002417621,3.0,'[]',NULL,1,0,0,0,'trials/0/seed-5',0,'[]',0,'',0,NULL,NULL,NULL,NULL,NULL,0,'{"loss":["text",2,"step",1.0,false],"size":["text",2,"step",1.0,false]}',6,0,NULL,'',1.0,'[]',NULL,NULL,7.0,NULL,NULL,NULL,0,0.0,'[]');
INSERT INTO "runs" VALUES(0,2,1873291919,'completed','','[1.0]',1.0,'{"loss":[3.0,1.0],"size":[3.0,1873291919.0]}',3,0.002248561,3.0,'[]',NULL,1,0,0,0,'trials/0/seed-1873291919',0,'[]',0,'',0,NULL,NULL,NULL,NULL,NULL,1,'{"loss":["text",2,"step",1.0,false],"size":["text",2,"step",1.0,false]}',6,0,NULL,'',1.0,'[]',NULL,NULL,7.0,NULL,NULL,NULL,0,0.0,'[]');
INSERT INTO "runs" VALUES(0,3,313139016,'completed','','[1.0]',1.0,'{"loss":[3.0,1.0],"size":[3.0,313139016.0]}',3,0.001620818,3.0,'[]',NULL,1,0,0,0,'trials/0/seed-313139016',0,'[]',0,'',0,NULL,NULL,NULL,NULL,NULL,1,'{"loss":["text",2,"step",1.0,false],"size":["text",2,"step",1.0,false]}',6,0,NULL,'',1.0,'[]',NULL,NULL,7.0,NULL,NULL,NULL,0,0.0,'[]');
INSERT INTO "runs" VALUES(1,0,3,'completed','','[9.0]',9.0,'{"loss":[3.0,9.0],"size":[3.0,3.0]}',3,0.002435552,3.0,'[]',NULL,1,0,0,0,'trials/1/seed-3',0,'[]',0,'',0,NULL,NULL,NULL,NULL,NULL,0,'{"loss":["text",2,"step",1.0,false],"size":["text",2,"step",1.0,false]}',6,0,NULL,'',1.0,'[]',NULL,NULL,7.0,NULL,NULL,NULL,0,0.0,'[]');
INSERT INTO "runs" VALUES(1,1,5,'completed','','[9.0]',9.0,'{"loss":[3.0,9.0],"size":[3.0,5.0]}',3,0.001949485,3.0,'[]',NULL,1,0,0,0,'trials/1/seed-5',0,'[]',0,'',0,NULL,NULL,NULL,NULL,NULL,0,'{"loss":["text",2,"step",1.0,false],"size":["text",2,"step",1.0,false]}',6,0,NULL,'',1.0,'[]',NULL,NULL,7.0,NULL,NULL,NULL,0,0.0,'[]');
INSERT INTO "runs" VALUES(1,2,1873291919,'completed','','[9.0]',9.0,'{"loss":[3.0,9.0],"size":[3.0,1873291919.0]}',3,0.002566032,3.0,'[]',NULL,1,0,0,0,'trials/1/seed-1873291919',0,'[]',0,'',0,NULL,NULL,NULL,NULL,NULL,1,'{"loss":["text",2,"step",1.0,false],"size":["text",2,"step",1.0,false]}',6,0,NULL,'',1.0,'[]',NULL,NULL,7.0,NULL,NULL,NULL,0,0.0,'[]');
INSERT INTO "runs" VALUES(1,3,313139016,'completed','','[9.0]',9.0,'{"loss":[3.0,9.0],"size":[3.0,313139016.0]}',3,0.002216923,3.0,'[]',NULL,1,0,0,0,'trials/1/seed-313139016',0,'[]',0,'',0,NULL,NULL,NULL,NULL,NULL,1,'{"loss":["text",2,"step",1.0,false],"size":["text",2,"step",1.0,false]}',6,0,NULL,'',1.0,'[]',NULL,NULL,7.0,NULL,NULL,NULL,0,0.0,'[]');
INSERT INTO "runs" VALUES(2,0,3,'diverged','loss became nan at step 3','[]',NULL,'{"loss":[3.0,"nan"],"size":[3.0,3.0]}',0,0.001898459,3.0,'[]',NULL,1,0,0,0,'trials/2/seed-3',0,'[]',0,'',0,'diverged','loss became nan at step 3',3.0,NULL,NULL,0,'{"loss":["text",2,"step",1.0,false],"size":["text",2,"step",1.0,false]}',6,0,'unhealthy','',NULL,'[]',NULL,NULL,7.0,NULL,NULL,NULL,0,0.0,'[]');
INSERT INTO "runs" VALUES(2,1,5,'diverged','loss became nan at step 3','[]',NULL,'{"loss":[3.0,"nan"],"size":[3.0,5.0]}',0,0.001653266,3.0,'[]',NULL,1,0,0,0,'trials/2/seed-5',0,'[]',0,'',0,'diverged','loss became nan at step 3',3.0,NULL,NULL,0,'{"loss":["text",2,"step",1.0,false],"size":["text",2,"step",1.0,false]}',6,0,'unhealthy','',NULL,'[]',NULL,NULL,7.0,NULL,NULL,NULL,0,0.0,'[]');
INSERT INTO "runs" VALUES(3,0,3,'failed','exit status 1','[]',NULL,'{"loss":[3.0,4.0],"size":[3.0,3.0]}',3,0.002320577,3.0,'[]',NULL,1,1,0,0,'trials/3/seed-3',0,'[]',0,'',0,NULL,NULL,NULL,NULL,NULL,0,'{"loss":["text",2,"step",1.0,false],"size":["text",2,"step",1.0,false]}',6,0,NULL,'',NULL,'[]',NULL,NULL,7.0,NULL,NULL,NULL,0,0.0,'[]');
INSERT INTO "runs" VALUES(3,1,5,'failed','exit status 1','[]',NULL,'{"loss":[3.0,4.0],"size":[3.0,5.0]}',3,0.001922365,3.0,'[]',NULL,1,1,0,0,'trials/3/seed-5',0,'[]',0,'',0,NULL,NULL,NULL,NULL,NULL,0,'{"loss":["text",2,"step",1.0,false],"size":["text",2,"step",1.0,false]}',6,0,NULL,'',NULL,'[]',NULL,NULL,7.0,NULL,NULL,NULL,0,0.0,'[]');
CREATE TABLE trials (
  id INTEGER PRIMARY KEY, revision INTEGER NOT NULL, origin TEXT NOT NULL, variant TEXT NOT NULL,
  key INTEGER NOT NULL, params TEXT NOT NULL, state TEXT NOT NULL, objectives TEXT NOT NULL, peak REAL,
  method TEXT NOT NULL, parent INTEGER, first_step REAL NOT NULL, finished_as INTEGER NOT NULL, exact_key INTEGER NOT NULL DEFAULT 0, runs_to_end INTEGER NOT NULL DEFAULT 0, is_discarded INTEGER NOT NULL DEFAULT 0, outdated TEXT NOT NULL DEFAULT '', unmet TEXT NOT NULL DEFAULT '', shortfall REAL);
INSERT INTO "trials" VALUES(0,1,'search','',735316863431488209,'{"x":1,"kind":["a",2]}','completed','[1.0]',1.0,'grid',NULL,0.0,1,735316863431488209,0,0,'','',NULL);
INSERT INTO "trials" VALUES(1,1,'search','',-4116364085723897027,'{"x":9,"kind":["a",2]}','completed','[9.0]',9.0,'grid',NULL,0.0,2,-4116364085723897027,0,0,'','',NULL);
INSERT INTO "trials" VALUES(2,1,'search','',-5342975228579497810,'{"x":"nan","kind":["a",2]}','diverged','[]',NULL,'grid',NULL,0.0,3,-5342975228579497810,0,0,'','',NULL);
INSERT INTO "trials" VALUES(3,1,'search','',5585247275649340371,'{"x":4,"kind":["a",2]}','failed','[]',NULL,'grid',NULL,0.0,4,5585247275649340371,0,0,'','',NULL);
CREATE INDEX open_attempts ON attempts (id) WHERE ending = 'open';
CREATE INDEX retests ON runs (trial) WHERE is_retest;
CREATE INDEX failed_runs ON runs (trial) WHERE state = 'failed';
COMMIT;
