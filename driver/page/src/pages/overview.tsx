import { useMemo, useState } from "preact/hooks";
import { type Brush, isBrushed } from "../charts/parallel";
import { parseFilter } from "../filter";
import { Ablation } from "../sections/ablation";
import { Cluster } from "../sections/cluster";
import { Insights } from "../sections/insights";
import { Progress } from "../sections/progress";
import { Trials } from "../sections/trials";
import type { View } from "../view";

export function Overview({ view }: { view: View }) {
  const [text, setText] = useState("");
  const [brushes, setBrushes] = useState<Brush[]>([]);
  const filter = useMemo(() => parseFilter(text, view.columns), [text, view]);
  const rows = useMemo(
    () => view.ranked.filter((row) => filter.accepts(row) && isBrushed(row, brushes)),
    [view, filter, brushes],
  );
  return (
    <>
      <Progress view={view} />
      <Trials
        view={view}
        rows={rows}
        text={text}
        problem={filter.problem}
        onText={setText}
        onClearBrushes={brushes.length > 0 ? () => setBrushes([]) : undefined}
      />
      <Insights view={view} rows={rows} brushes={brushes} onBrush={setBrushes} />
      {view.study.ablation && <Ablation effects={view.study.ablation} goal={view.goals[0]} />}
      <Cluster version={view.version} />
    </>
  );
}
