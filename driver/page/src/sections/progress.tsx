import { type Effect, STATES, type Study, type Winner, winnersOf } from "../api";
import { historyPlot, valued } from "../charts/dots";
import { Figure } from "../charts/figure";
import { brief, count, cut, duration, percent, sentence, whole, withSpread } from "../format";
import { Badge, Command, Section, Table, TrialLink } from "../parts";
import { mayWin, type View } from "../view";
import { readingOf } from "./ablation";

function Trials({ study }: { study: Study }) {
  return (
    <div class="card tile">
      <h3>Trials finished</h3>
      <p class="figure">
        {whole(study.finished)}
        {study.total !== null && <small> of {whole(study.total)}</small>}
      </p>
      <progress value={study.share_done} max={1} aria-label="Progress" />
      <p class="chips">
        {STATES.filter((state) => study.counts[state] > 0).map((state) => (
          <Badge key={state} state={state}>
            {whole(study.counts[state])}
          </Badge>
        ))}
      </p>
    </div>
  );
}

function Time({ study }: { study: Study }) {
  const left = study.seconds_left;
  const advice = ["crashed", "interrupted"].includes(study.state)
    ? " `assay run` continues it."
    : "";
  return (
    <div class="card tile">
      <h3>{left === null ? "Time" : "Time left"}</h3>
      <p class="figure">
        {left === null ? duration(study.seconds) : `about ${duration(Math.ceil(left))}`}
      </p>
      <p class="note">
        {left !== null && `After ${duration(study.seconds)}. `}
        {study.reason && sentence(study.reason)}
        {advice}
      </p>
    </div>
  );
}

function Savings({ view }: { view: View }) {
  const { runs, steps, seconds, seconds_spent: spent } = view.trials.saved;
  const isOff = view.study.stopping === "none";
  return (
    <div class="card tile">
      <h3>Saved by early stopping</h3>
      <p class="figure">
        {seconds > 0 ? percent(seconds / (seconds + spent)) : "0%"}
        <small> of the compute</small>
      </p>
      <p class="note">
        {seconds > 0
          ? `About ${duration(seconds)}: ${count(steps, "step")} of ${count(runs, "run")}. ${duration(spent)} were spent.`
          : `Runs have taken ${duration(spent)}.${isOff ? " `stopping: auto` would end hopeless ones early." : ""}`}
      </p>
    </div>
  );
}

function Verdicts({ effects }: { effects: Effect[] }) {
  const named = (wanted: string) =>
    effects.filter(({ result }) => result === wanted).map(({ label }) => label);
  return (
    <div class="card tile">
      <h3>
        <a href="#ablation">Verdicts</a>
      </h3>
      {["better", "worse", "not resolved"]
        .filter((verdict) => named(verdict).length > 0)
        .map((verdict) => (
          <p key={verdict}>
            <b>{readingOf(verdict)}:</b> {cut(named(verdict).join(", "), 120)}
          </p>
        ))}
    </div>
  );
}

function standing({ retest, n, search_value: inSearch, state }: Winner): string {
  if (retest === null) return "No retest has named a winner yet.";
  if (retest === undefined)
    return state === "stopped"
      ? "It was stopped early."
      : n
        ? `The mean of ${count(n, "run")}.`
        : "";
  const ties =
    retest.tied_with.length > 0
      ? ` It cannot be told apart from trial ${retest.tied_with.join(", ")}.`
      : "";
  return `On ${count(n ?? 0, "fresh seed")}, after ${brief(inSearch)} in the search.${ties}`;
}

function Best({ view }: { view: View }) {
  const { study, goals } = view;
  const winners = winnersOf(study);
  const [best] = winners;
  if (!best && study.no_winner) {
    return (
      <div class="card">
        <h3>There is no winner{study.state === "running" && " yet"}</h3>
        <p>{sentence(study.no_winner)}</p>
      </div>
    );
  }
  if (!best) {
    const failure = view.ranked.find((row) => row.reason);
    return (
      <div class="card">
        <h3>No trial has given a value{study.state === "running" && " yet"}</h3>
        {failure && (
          <p>
            <TrialLink id={failure.id} /> {failure.state}: {failure.reason}. Its page has its
            output.
          </p>
        )}
      </div>
    );
  }
  if (goals.length > 1) {
    const rows = winners
      .slice(0, 8)
      .map(({ id, value }) => [<TrialLink key={id} id={id} />, ...[value].flat().map(brief)]);
    return (
      <Table
        title={`On the Pareto front: ${count(winners.length, "trial")}`}
        head={["", ...goals.map(({ name }) => name)]}
        rows={rows}
      />
    );
  }
  const others = view.ranked
    .slice(0, 4)
    .filter((row) => mayWin(row) && row.id !== best.id)
    .slice(0, 3);
  const shown = view.searched.filter(({ name }) => Object.hasOwn(best.params, name));
  return (
    <div class="card tile">
      <h3>
        {study.state === "finished" ? "Best" : "Best so far"}: <TrialLink id={best.id} />
      </h3>
      <p class="figure">
        {withSpread(best.value, best.spread)} <small>{goals[0].name}</small>
      </p>
      <p class="note">{standing(best)}</p>
      <p class="chips">
        {shown.map(({ name }) => (
          <span class="chip" key={name}>
            {name} <b>{brief(best.params[name])}</b>
          </span>
        ))}
      </p>
      <Command line={best.command_line} />
      {others.length > 0 && <h3>Next best</h3>}
      {others.map((row) => (
        <p key={row.id} class="note">
          <TrialLink id={row.id} />: <b>{brief(row.values[0])}</b> with{" "}
          {view.searched
            .filter(({ of }) => of(row) !== null)
            .slice(0, 4)
            .map(({ name, of }) => `${cut(name, 20)}=${cut(brief(of(row)), 20)}`)
            .join(", ")}
        </p>
      ))}
    </div>
  );
}

export function Progress({ view }: { view: View }) {
  const hasHistory = valued(view.ranked).length > 0 && !view.study.ablation;
  return (
    <Section id="progress" title="How is it going?">
      <div class="tiles">
        <Trials study={view.study} />
        <Time study={view.study} />
        {view.study.ablation ? <Verdicts effects={view.study.ablation} /> : <Savings view={view} />}
      </div>
      <div class="cards">
        {!view.study.ablation && <Best view={view} />}
        {hasHistory &&
          view.goals.map((goal) => (
            <Figure
              key={goal.key}
              title={`Best ${goal.name} over time`}
              inputs={[view]}
              draw={(palette) => historyPlot(view, goal, palette)}
            />
          ))}
      </div>
    </Section>
  );
}
