import { useMemo, useState } from "preact/hooks";
import { useChoice } from "../address";
import { type Brush, brushesFrom, isBrushed, textOfBrushes } from "../charts/brush";
import { filterRows } from "../filter";
import { Ablation } from "../sections/ablation";
import { Cluster } from "../sections/cluster";
import { Insights } from "../sections/insights";
import { Progress } from "../sections/progress";
import { Trials } from "../sections/trials";
import type { View } from "../view";

export function Overview({ view }: { view: View }) {
  const [text, setText] = useChoice("filter");
  const [brushed, setBrushed] = useChoice("brush");
  const [brushes, setBrushes] = useState(() => brushesFrom(brushed, view));
  const filtered = useMemo(() => filterRows(text, view), [text, view]);
  const rows = useMemo(
    () => filtered.rows.filter((row) => isBrushed(row, brushes)),
    [filtered, brushes],
  );

  function brush(next: Brush[]): void {
    setBrushes(next);
    setBrushed(textOfBrushes(next, view));
  }

  return (
    <>
      <Progress view={view} />
      <Trials
        view={view}
        rows={rows}
        text={text}
        problem={filtered.problem}
        onText={setText}
        onClearBrushes={brushes.length > 0 ? () => brush([]) : undefined}
      />
      <Insights view={view} rows={rows} brushes={brushes} onBrush={brush} />
      {view.study.ablation && <Ablation effects={view.study.ablation} goal={view.goals[0]} />}
      <Cluster version={view.version} usage={view.study.usage} />
    </>
  );
}
