// Selections along the axes of the parallel coordinates.
import { greatest, least } from "d3-array";
import type { Json, Row } from "../api";
import type { Column, View } from "../view";
import { valued } from "./dots";
import { metricScale, type Scale, scaleOf } from "./scale";

export const MOST_AXES = 24;

export interface Axis {
  column: Column;
  scale: Scale;
}

/** It keeps the scale that it was drawn on, so that it means the same when new trials come. */
export interface Brush extends Axis {
  intervals: [number, number][];
}

export function axesOf(view: View): Axis[] {
  const rows = valued(view.ranked);
  return [
    ...view.searched
      .slice(0, MOST_AXES)
      .map((column) => ({ column, scale: scaleOf(rows.map(column.of), column.scale) })),
    ...view.goals.map((column) => ({
      column,
      scale: metricScale(rows.map(column.of), column.sign),
    })),
  ];
}

export function isBrushed(row: Row, brushes: Brush[]): boolean {
  return brushes.every(({ column, scale, intervals }) => {
    const place = scale.place(column.of(row));
    return intervals.some(([low, high]) => place >= low && place <= high);
  });
}

/** An interval is written as the outermost values in it, since a scale changes with the trials. */
export function textOfBrushes(brushes: Brush[], view: View): string {
  const written = brushes.map(({ column, scale, intervals }) => [
    column.key,
    intervals.flatMap(([low, high]) => {
      const inside = view.ranked
        .map(column.of)
        .filter((value) => scale.place(value) >= low && scale.place(value) <= high);
      return inside.length > 0 ? [[least(inside, scale.place), greatest(inside, scale.place)]] : [];
    }),
  ]);
  return brushes.length > 0 ? JSON.stringify(written) : "";
}

export function brushesFrom(text: string, view: View): Brush[] {
  const slack = 1e-6;
  try {
    const written = new Map<string, [Json, Json][]>(JSON.parse(text));
    return axesOf(view).flatMap(({ column, scale }) => {
      const intervals = (written.get(column.key) ?? []).map(([low, high]): [number, number] => [
        scale.place(low) - slack,
        scale.place(high) + slack,
      ]);
      return intervals.length > 0 ? [{ column, scale, intervals }] : [];
    });
  } catch {
    return []; // The address has none, or has been cut short.
  }
}
