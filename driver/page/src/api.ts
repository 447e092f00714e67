// The routes' answers, as docs/dashboard.md gives them.

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

export const STATES = [
  "completed",
  "stopped",
  "diverged",
  "failed",
  "running",
  "paused",
  "queued",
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

/** What tells a run from the others of its trial. */
export interface RunName {
  seed: number;
  fold?: number | string | null;
}

export interface Run extends RunName {
  state: State;
  value: number | number[] | null;
  reason: string | null;
  retest?: boolean;
}

export interface Trial extends Run {
  id: number;
  params: Record<string, Json>;
  metrics: Record<string, number | null>;
  steps: number;
  dir: string;
  variant: string | null;
  method: string | null;
  parent: number | null;
  stop: { step: number | null } | null;
  command_line: string;
  why_not?: string | null;
  spread?: number | number[] | null;
  n?: number;
  runs?: Run[];
}

export interface Winner extends Omit<Trial, "retest"> {
  search_value?: number;
  retest?: { tied_with: number[] } | null;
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

export interface Study {
  name: string;
  state: string;
  reason: string;
  commits: number;
  seconds: number;
  seconds_left: number | null;
  share_done: number;
  total: number | null;
  finished: number;
  counts: Record<State, number>;
  best: Winner | Winner[] | null;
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
  why_not?: string; // It has a value, and still cannot win.
  variant?: string;
  spread?: number | null;
  n?: number;
  repeats?: number;
}

export interface Trials {
  params: string[];
  metrics: string[];
  saved: { runs: number; steps: number; seconds: number; seconds_spent: number };
  rows: Row[];
}

export interface Curve {
  of: number;
  points: [number, number | null][];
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
  curves: (Curve & RunName & { metric: string })[];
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

export function winnersOf(study: Study): Winner[] {
  return study.best === null ? [] : [study.best].flat();
}

export function nameOf({ seed, fold }: RunName): string {
  return `seed ${seed}${(fold ?? "") === "" ? "" : `, fold ${fold}`}`;
}
