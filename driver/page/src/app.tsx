import { render } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Study, Trials } from "./api";
import { sentence } from "./format";
import { ComparePage } from "./pages/compare";
import { Overview } from "./pages/overview";
import { TrialPage } from "./pages/trial";
import { useRoute, writtenAt } from "./source";
import { Theme, useTheme } from "./theme";
import { type View, viewOf } from "./view";

function useHash(): string {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => addEventListener("hashchange", () => setHash(location.hash)), []);
  return hash.slice(1);
}

/** The overview stays behind the other pages, so that it keeps its filters and its place. */
function Pages({ view }: { view: View }) {
  const hash = useHash();
  const [page, first, second] = hash.split("/");
  const isOverview = page !== "trial" && page !== "compare";
  const main = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    if (isOverview) {
      document.getElementById(hash)?.scrollIntoView();
    } else {
      main.current?.focus();
      scrollTo(0, 0);
    }
  }, [hash, isOverview]);
  return (
    <main ref={main} tabIndex={-1}>
      {page === "trial" && <TrialPage key={hash} view={view} id={Number(first)} />}
      {page === "compare" && (
        <ComparePage key={hash} view={view} first={Number(first)} second={Number(second)} />
      )}
      <div hidden={!isOverview}>
        <Overview view={view} />
      </div>
    </main>
  );
}

function Header({
  study,
  isDark,
  onToggle,
}: {
  study?: Study;
  isDark: boolean;
  onToggle: () => void;
}) {
  return (
    <header>
      <h1>{study?.name ?? "Assay"}</h1>
      <span class="chip">{study?.state ?? "loading"}</span>
      <span class="note grows">
        {study && `${study.search} search · `}
        {writtenAt ? `as of ${writtenAt}` : "live"}
      </span>
      <nav>
        <a href="#progress">Progress</a>
        <a href="#trials">Trials</a>
        {study?.ablation ? <a href="#ablation">Effects</a> : <a href="#insights">What matters</a>}
        <a href="#cluster">Cluster</a>
        <button type="button" onClick={onToggle}>
          {isDark ? "Light" : "Dark"}
        </button>
      </nav>
    </header>
  );
}

function App() {
  const [palette, isDark, toggle] = useTheme();
  const { data: study, error } = useRoute<Study>("study");
  const version = `${study?.commits} ${study?.state}`;
  const trials = useRoute<Trials>("trials", version);
  const view = useMemo(
    () => study && trials.data && viewOf(study, trials.data, version),
    [study, trials.data, version],
  );
  const problem = error ?? trials.error;
  useEffect(() => {
    if (study) document.title = `${study.name} · Assay`;
  }, [study]);
  return (
    <Theme.Provider value={palette}>
      <Header study={study} isDark={isDark} onToggle={toggle} />
      {problem && (
        <p class="alert" role="alert">
          {sentence(problem)}
        </p>
      )}
      {view && <Pages view={view} />}
    </Theme.Provider>
  );
}

render(<App />, document.getElementById("app") as HTMLElement);
