import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Detail, type Log, nameOf } from "../api";
import { brief, count, duration, exact, withSpread } from "../format";
import { Badge, Choice, Coded, Command, Empty, Prose, Table, TrialLink } from "../parts";
import { isLive, post, useRoute } from "../source";
import type { View } from "../view";
import { MetricPlots, useDetail } from "./detail";

function Output({ trial }: { trial: Detail }) {
  const runs = trial.runs ?? [trial];
  const [name, setName] = useState(
    nameOf(runs.find(({ state }) => state === "failed") ?? runs[0] ?? trial),
  );
  const { seed, fold } = runs.find((run) => nameOf(run) === name) ?? trial;
  const { data, error } = useRoute<Log>(
    `trials/${trial.id}/log?seed=${seed}${fold === null || fold === undefined ? "" : `&fold=${fold}`}`,
  );
  const note = error ?? (data?.note || (data?.text === "" ? "it has printed nothing" : ""));
  const box = useRef<HTMLPreElement>(null);
  const isAtEnd = useRef(true);
  useLayoutEffect(() => {
    if (isAtEnd.current) box.current?.scrollTo(0, box.current.scrollHeight);
  });
  return (
    <div class="card wide">
      <div class="tools">
        <h3 class="grows">Output</h3>
        <Choice label="Run" options={runs.map(nameOf)} value={name} onChoose={setName} />
      </div>
      {data?.text && (
        <pre
          ref={box}
          role="log"
          aria-live="off"
          onScroll={({ currentTarget: shown }) => {
            isAtEnd.current = shown.scrollTop + shown.clientHeight > shown.scrollHeight - 8;
          }}
        >
          {data.text}
        </pre>
      )}
      <p class="note">{note && <Prose text={note} />}</p>
    </div>
  );
}

function Steering({ trial }: { trial: Detail }) {
  // An answer is about the trial as it then was, or was about to be, and goes when that changes.
  const [answer, setAnswer] = useState({ text: "", states: [""] });
  const states = (trial.runs ?? [trial]).map(({ state }) => state);
  const canStop = states.some((state) =>
    ["queued", "running", "may be running", "paused"].includes(state),
  );
  const canRetry = states.includes("failed") || ["stopped", "diverged"].includes(trial.state);
  const now = `${trial.state} ${trial.history.length}`;
  const send = (verb: string) =>
    post(`trials/${trial.id}/${verb}`).then((text) =>
      setAnswer({
        text,
        states: [now, ...(verb === "retry" ? [`queued ${trial.history.length}`] : [])],
      }),
    );
  return (
    <div class="tools">
      {canStop && (
        <button
          type="button"
          onClick={() =>
            confirm(`Stop trial ${trial.id}? It keeps its value so far.`) && send("stop")
          }
        >
          Stop this trial
        </button>
      )}
      {canRetry && (
        <button type="button" onClick={() => send("retry")}>
          Retry this trial
        </button>
      )}
      <span role="status">{answer.states.includes(now) && <Prose text={answer.text} />}</span>
    </div>
  );
}

function Summary({ view, trial }: { view: View; trial: Detail }) {
  const values = [trial.value ?? []].flat();
  const spreads = [trial.spread].flat();
  const finalist = view.finalists.get(trial.id);
  return (
    <div class="card tile wide">
      <p class="figure">
        {values.map((value, index) => (
          <span key={index}>
            {withSpread(value, spreads[index])} <small>{view.goals[index]?.label}</small>{" "}
          </span>
        ))}
        {finalist && (
          <span>
            {withSpread(finalist.value, finalist.spread)} <small>in the retest</small>
          </span>
        )}
      </p>
      <p>
        <Badge state={trial.state} /> after {count(trial.steps, "report")}
        {trial.reason && (
          <>
            :{" "}
            <b>
              <Coded text={trial.reason} />
            </b>
          </>
        )}
      </p>
      {trial.state === "may be running" && (
        <p>
          <Prose
            text={`its driver has died, so it may still be running unwatched${trial.stop ? ". A stop waits for the next `assay run`" : ""}`}
          />
        </p>
      )}
      {values.length > 0 && trial.why_not && (
        <p>
          <Prose text={`it cannot win: ${trial.why_not}`} />
        </p>
      )}
      {trial.parent !== null && (
        <p>
          It took over from <TrialLink id={trial.parent} />.
        </p>
      )}
      <Command line={trial.command_line} />
      <p class="note">{trial.dir}</p>
      {isLive && <Steering trial={trial} />}
    </div>
  );
}

export function TrialPage({ view, id }: { view: View; id: number }) {
  const { data: trial, error } = useDetail(view, id);
  const attempts = trial?.history.map(
    ({ number, executors, started_at: start, ended_at: end, ending, detail, ...run }) => [
      number,
      nameOf(run),
      executors.join(", "),
      start === null ? "" : duration(start),
      start === null || end === null ? "" : duration(end - start),
      ending === "open" ? "running" : ending,
      <Coded key={number} text={detail} />,
    ],
  );
  const runs = trial?.runs?.map(({ state, value, retest, reason, ...run }) => [
    nameOf(run),
    <Badge key={nameOf(run)} state={state} />,
    [value].flat().map(brief).join(", "),
    retest ? "retest" : view.study.setup.has_retest ? "search" : "",
    <Coded key={nameOf(run)} text={reason ?? ""} />,
  ]);
  return (
    <section aria-label={`Trial ${id}`}>
      <h2>
        Trial {id}
        {trial?.variant && `: ${trial.variant}`}{" "}
        {view.winners.has(id) && <span class="chip">{view.crown}</span>}
      </h2>
      <div class="cards">
        {error && (
          <Empty>
            <Prose text={error} />
          </Empty>
        )}
        {trial && (
          <>
            <Summary view={view} trial={trial} />
            <Table
              title="Parameters"
              rows={Object.entries(trial.params).map(([name, value]) => [name, exact(value)])}
            />
            <Table
              title="Last values"
              rows={Object.entries(trial.metrics).map(([name, value]) => [name, brief(value)])}
            />
            <MetricPlots view={view} trials={[trial]} />
            <Table title="Runs" head={["run", "state", "value", "", "reason"]} rows={runs ?? []} />
            <Table
              title="Attempts"
              head={["attempt", "run", "executor", "began at", "took", "ending", "detail"]}
              rows={attempts ?? []}
            />
            {trial.dir && <Output trial={trial} />}
          </>
        )}
      </div>
    </section>
  );
}
