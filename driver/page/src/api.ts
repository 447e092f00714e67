// The types of the routes' answers. Times are in seconds that the study has run.

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

export const STATES = [
  "completed",
  "stopped",
  "diverged",
  "failed",
  "running",
  "paused",
  "queued",
  "may be running", // The page's own word for a trial whose driver has died.
] as const;
export type State = (typeof STATES)[number];

export interface Objective {
  metric: string;
  direction: "minimize" | "maximize";
}

export interface Parameter {
  name: string;
  searched: boolean;
  scale: "linear" | "log" | "category";
}

/** Identifies a run within its trial. */
export interface RunName {
  seed: number;
  fold?: number | string | null;
}

/** The result of one training of a run. A retry is another training. */
export interface Training {
  state: State;
  value: number | number[] | null;
  reason: string | null;
  steps: number;
}

export interface Run extends RunName, Training {
  retest?: boolean;
  earlier?: Training[];
  retry?: Training; // Present while an earlier training's result still counts.
}

export interface Trial extends Run {
  id: number;
  params: Record<string, Json>;
  metrics: Record<string, number | null>;
  group?: Record<string, Json>;
  dir: string;
  variant: string | null;
  method: string | null;
  parent: number | null;
  command_line: string;
  why_not?: string | null;
  spread?: number | number[] | null;
  n?: number;
  runs?: Run[];
}

export interface Finalist {
  trial: number;
  value: number | null;
  spread: number | null;
  search_value: number;
  verdict: string;
}

export interface Winner extends Omit<Trial, "retest"> {
  search_value?: number;
  retest?: { tied_with: number[]; finalists: Finalist[] } | null;
}

export interface Law {
  parameter: string;
  value: number;
  log: boolean;
  text: string;
  exponents: Record<string, number>;
  points: { size: Record<string, Json>; best: number; fitted: number }[];
}

export interface Prediction {
  params: Record<string, Json>;
  laws: Law[];
  check: {
    size: Record<string, Json>;
    predicted: { regret: number };
    reused: { regret: number };
  } | null;
  notes: string[];
}

export interface Contrast {
  delta: number | null;
  low: number | null;
  high: number | null;
  n: number;
  p_adjusted: number | null;
}

export interface Effect extends Contrast {
  name: string;
  kind: string;
  trial: number | null;
  value: number | null;
  missing: number;
  label: string;
  result: string | null;
  rank: number | null;
  note: string | null;
  interaction?: Contrast;
}

export interface Usage {
  run_seconds: number;
  gpu_seconds: number;
  allocated_gpu_seconds: number;
  discarded_gpu_seconds: number;
}

export interface Status {
  name: string;
  dir: string;
  state: string;
  total: number | null;
  finished: number;
  usage: Usage;
  best: Winner | Winner[] | { groups: Winner[]; prediction: Prediction | null } | null;
}

/** A study with an `error` has no counts, usage or records. */
export interface Compared extends Status {
  label: string;
  error: string | null;
  goal: string;
  records: [trials: number, seconds: number, value: number][];
}

export interface Comparison {
  studies: Compared[];
  differences: { key: string; values: Json[] }[];
  doubts: string[];
  best: string | null;
  verdict: string;
}

export interface Study extends Status {
  reason: string;
  commits: number;
  seconds: number;
  seconds_left: number | null;
  share_done: number;
  counts: Record<State, number>;
  unwatched: number[];
  running: [trial: number, seconds: number][];
  reading: Record<
    string,
    { line: string | null; step: string | null; points: number; trial: number }
  >;
  concerns: { kind: string; trials: number[]; text: string; fix: string }[];
  advice: { kind: string; text: string }[];
  setup: {
    require: string[];
    folds: string[];
    groups: Record<string, Json>[];
    guess: number | null;
    across: "mean" | "median" | "worst";
    is_computed: boolean;
    has_retest: boolean;
  };
  no_winner: string | null;
  objectives: [Objective, ...Objective[]];
  parameters: Parameter[];
  search: string;
  stopping: string;
  ablation: Effect[] | null;
}

export interface Row {
  id: number;
  state: State;
  values: number[];
  params: Json[];
  metrics: (number | null)[];
  step: number | null;
  steps: number;
  seconds: number;
  ended_at?: number;
  reason?: string;
  why_not?: string; // Why a trial that has a value cannot win.
  variant?: string;
  spread?: number | null;
  n?: number;
  repeats?: number;
  attempts?: number; // Absent if there was one attempt.
  method?: string;
  feasible?: false | null;
  unwatched?: true;
  group?: number;
  retest?: { n: number; of: number };
  discarded?: true;
}

export interface Trials {
  params: string[];
  metrics: string[];
  metrics_left_out: number;
  saved: { runs: number; steps: number; seconds: number; seconds_spent: number };
  rows: Row[];
}

export interface Curve {
  of: number;
  points: [number, number | null][];
  band?: [step: number, low: number, high: number][];
}

export interface Curves {
  metric: string;
  curves: (Curve & { trial: number })[];
}

export interface Attempt extends RunName {
  number: number;
  executors: string[];
  started_at: number | null;
  ended_at: number | null;
  ending: string;
  detail: string;
}

export interface Detail extends Trial {
  history: Attempt[];
  unwatched?: boolean;
  stop_waits?: boolean;
  files?: { of: number; listed: [path: string, bytes: number][] };
  provenance?: {
    commit?: string | null;
    dirty?: boolean | null;
    python?: string | null;
    packages?: Record<string, string>;
  };
  curves: (Curve & RunName & { metric: string; earlier?: true; retest?: true })[];
}

export interface Log {
  text: string;
  note: string;
}

export interface Importance {
  shares: [string, number][];
  fit: number;
  warnings: string[];
}

export interface Executor {
  id: number;
  name: string;
  host: string;
  job: string;
  slots: number;
  state: string;
  reason: string;
  launched_at: number | null;
  joined_at: number | null;
  left_at: number | null;
  lost: boolean;
}

export type Span = [
  executor: number,
  slot: number,
  trial: number,
  start: number,
  end: number | null,
  ending: string,
];

export interface Timeline {
  since: number | null;
  now: number;
  executors: Executor[];
  spans: Span[];
}

export function winnersOf(study: Status): Winner[] {
  const { best } = study;
  return best === null ? [] : "groups" in best ? best.groups : [best].flat();
}

export function predictionOf({ best }: Status): Prediction | null {
  return best !== null && "groups" in best ? best.prediction : null;
}

/** Returns the text to show for an attempt's ending, rewording those that are not yet recorded. */
export function wordsFor(ending: string): string {
  const words: Record<string, string> = {
    open: "running",
    unwatched: "may be running",
    orphaned: "ended without a driver",
  };
  return words[ending] ?? ending;
}

export function nameOf({ seed, fold }: RunName): string {
  return `seed ${seed}${(fold ?? "") === "" ? "" : `, fold ${fold}`}`;
}
