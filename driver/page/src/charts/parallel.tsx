import type { ECharts } from "echarts/core";
import { useMemo } from "preact/hooks";
import type { Row } from "../api";
import { count, cut } from "../format";
import type { Palette } from "../theme";
import type { Column, View } from "../view";
import { valued } from "./dots";
import { Figure, type Option } from "./figure";
import { axisOf, metricScale, type Scale, scaleOf } from "./scale";

/** It keeps the scale that it was drawn on, so that it means the same when new trials come. */
export interface Brush {
  column: Column;
  scale: Scale;
  intervals: [number, number][];
}

export function isBrushed(row: Row, brushes: Brush[]): boolean {
  return brushes.every(({ column, scale, intervals }) => {
    const place = scale.place(column.of(row));
    return intervals.some(([low, high]) => place >= low && place <= high);
  });
}

const MOST_AXES = 24;
const MOST_LINES = 2000;

interface Axis {
  column: Column;
  scale: Scale;
}

function plot(axes: Axis[], rows: Row[], palette: Palette): Option {
  const placed = rows.map((row, rank) => [
    ...axes.map(({ column, scale }) => scale.place(column.of(row))),
    rank,
  ]);
  return {
    tooltip: { show: false },
    parallel: { left: 48, right: 96, top: 36, bottom: 44 },
    parallelAxis: axes.map(({ column, scale }, dim) => {
      const axis = axisOf(scale, cut(column.name, 14), palette);
      return {
        ...axis,
        dim,
        id: String(dim),
        nameLocation: "end",
        nameGap: 14,
        nameTextStyle: { color: palette.text },
        axisLine: { lineStyle: { color: palette.faint } },
        axisLabel: {
          ...axis.axisLabel,
          color: palette.text,
          textBorderColor: palette.card,
          textBorderWidth: 3,
        },
        splitLine: { show: false },
        realtime: false,
        areaSelectStyle: {
          width: 24,
          color: palette.blue,
          borderColor: palette.text,
          opacity: 0.35,
        },
      };
    }),
    visualMap: {
      type: "continuous",
      dimension: axes.length,
      min: 0,
      max: Math.max(rows.length - 1, 1),
      inRange: { color: palette.ranks },
      text: ["worst", "best"],
      textStyle: { color: palette.faint },
      orient: "horizontal",
      left: "center",
      bottom: 0,
      itemWidth: 8,
      hoverLink: false,
    },
    series: [
      {
        type: "parallel",
        data: placed.reverse(),
        silent: true,
        progressive: 0,
        inactiveOpacity: 0.04,
        activeOpacity: 0.9,
        lineStyle: { width: 1.25, opacity: rows.length > 300 ? 0.25 : 0.7 },
      },
    ],
  };
}

interface Props {
  view: View;
  brushes: Brush[];
  onBrush: (brushes: Brush[]) => void;
  matches: number;
}

export function ParallelCoordinates({ view, brushes, onBrush, matches }: Props) {
  const all = useMemo(() => valued(view.ranked), [view.ranked]);
  const stride = Math.ceil(all.length / (MOST_LINES / 2));
  const rows =
    all.length > MOST_LINES
      ? all.filter((_, rank) => rank < MOST_LINES / 10 || rank % stride === 0)
      : all;
  const axes = useMemo(
    () => [
      ...view.searched
        .slice(0, MOST_AXES)
        .map((column) => ({ column, scale: scaleOf(all.map(column.of), column.scale) })),
      ...view.goals.map((column) => ({
        column,
        scale: metricScale(all.map(column.of), column.sign),
      })),
    ],
    [view, all],
  ).map((axis) => brushes.find(({ column }) => column.key === axis.column.key) ?? axis);

  function attach(chart: ECharts): void {
    chart.off("axisareaselected");
    for (const [parallelAxisIndex, axis] of axes.entries()) {
      if ("intervals" in axis)
        chart.dispatchAction({
          type: "axisAreaSelect",
          parallelAxisIndex,
          intervals: axis.intervals,
        });
    }
    chart.on("axisareaselected", (event) => {
      const { parallelAxisId, intervals } = event as {
        parallelAxisId: string;
        intervals: Brush["intervals"];
      };
      const axis = axes[Number(parallelAxisId)];
      if (!axis) return;
      const others = brushes.filter(({ column }) => column.key !== axis.column.key);
      onBrush(intervals.length > 0 ? [...others, { ...axis, intervals }] : others);
    });
  }

  return (
    <Figure
      title="Parallel coordinates"
      isWide
      height={380}
      leastWidth={110 * axes.length}
      inputs={[view.ranked, brushes]}
      draw={(palette) => plot(axes, rows, palette)}
      onDrawn={attach}
      tools={
        brushes.length > 0 && (
          <button type="button" onClick={() => onBrush([])}>
            {count(matches, "trial")} selected: clear
          </button>
        )
      }
      note={`Drag along an axis to filter the table and the other plots, or type a filter above the table.${rows.length < all.length ? ` ${count(rows.length, "line")} stand for ${count(all.length, "trial")}.` : ""}${view.searched.length > MOST_AXES ? ` These are the first ${MOST_AXES} parameters.` : ""}`}
    />
  );
}
