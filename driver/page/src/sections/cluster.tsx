import { useMemo } from "preact/hooks";
import type { Timeline, Usage } from "../api";
import { Figure } from "../charts/figure";
import { layOut, timelinePlot } from "../charts/timeline";
import { count, duration, number, percent } from "../format";
import { Coded, Empty, Section, Table } from "../parts";
import { useRoute } from "../source";

export function Cluster({ version, usage }: { version: string; usage: Usage }) {
  const { data } = useRoute<Timeline>("timeline", version);
  const layout = useMemo(() => data && layOut(data), [data]);
  const waiting = data?.executors.filter(({ state }) => state === "starting") ?? [];
  const lost = data?.executors.filter((executor) => executor.lost) ?? [];
  const troubled = [...waiting, ...lost]
    .slice(0, 50)
    .map(({ name, job, host, reason, lost }) => [
      name,
      lost ? "lost" : "waiting",
      job,
      host,
      <Coded key={name} text={reason} />,
    ]);
  const hours = (seconds: number) => number(seconds / 3600, 3);
  return (
    <Section id="cluster" title="Is the cluster busy?">
      <div class="cards">
        {layout && layout.lanes.length > 0 ? (
          <Figure
            title={
              layout.offered > 0
                ? `Slots were busy ${percent(layout.busy / layout.offered)} of the time`
                : "No executor has started"
            }
            isWide
            height={Math.min(150 + 26 * layout.lanes.length, 800)}
            inputs={[layout]}
            draw={(palette) => timelinePlot(layout, palette)}
            note={`Idle for ${duration(Math.max(layout.offered - layout.busy, 0))} in all. ${count(waiting.length, "executor")} waiting to start, and ${lost.length} lost.${layout.since > 0 ? " These are the latest runs only." : ""}`}
          />
        ) : (
          <Empty>
            {data?.executors.length
              ? "This study ran before Assay recorded these times."
              : "No executor has joined."}
          </Empty>
        )}
        {usage.allocated_gpu_seconds > 0 && (
          <Table
            title="GPU hours"
            rows={[
              ["allocated", hours(usage.allocated_gpu_seconds)],
              ["used by trials", hours(usage.gpu_seconds)],
              ["discarded when runs started again", hours(usage.discarded_gpu_seconds)],
            ]}
          />
        )}
        <Table
          title="Waiting and lost executors"
          head={["executor", "state", "job", "host", "why"]}
          rows={troubled}
        />
      </div>
    </Section>
  );
}
