import type { Row } from "./api";
import { exact } from "./format";
import type { Column } from "./view";

export interface Filter {
  accepts: (row: Row) => boolean;
  problem?: string;
}

const RELATIONS: Record<string, (order: number) => boolean> = {
  "=": (order) => order === 0,
  "!=": (order) => order !== 0,
  "<": (order) => order < 0,
  "<=": (order) => order <= 0,
  ">": (order) => order > 0,
  ">=": (order) => order >= 0,
};

function comparison(column: Column, relation: string, wanted: string): Filter["accepts"] {
  return (row) => {
    const value = column.of(row);
    const order =
      typeof value === "number" ? value - Number(wanted) : exact(value) === wanted ? 0 : Number.NaN;
    return RELATIONS[relation]?.(order) ?? false;
  };
}

/** Each word must hold: a comparison such as `lr<0.01`, or text that some cell has. */
export function parseFilter(text: string, columns: Column[]): Filter {
  const tests: Filter["accepts"][] = [];
  let problem: string | undefined;
  const tight = text.replace(/\s*(<=|>=|!=|<|>|=)=?\s*/g, "$1");
  for (const quoted of tight.match(/(?:"[^"]*"|[^\s"])+/g) ?? []) {
    const word = quoted.replaceAll('"', "");
    const [, name, relation = "", wanted] = word.match(/^(.+?)(<=|>=|!=|<|>|=)([^\]]*)$/) ?? [];
    const column = columns.find((candidate) => candidate.name === name);
    if (name !== undefined && !column) problem = `There is no column called ${name}.`;
    if (column && wanted) tests.push(comparison(column, relation, wanted));
    if (column) continue;
    const sought = word.toLowerCase();
    tests.push(
      (row) =>
        columns.some(
          ({ of }) => typeof of(row) !== "number" && exact(of(row)).toLowerCase().includes(sought),
        ) || String(row.id) === sought,
    );
  }
  return { accepts: (row) => tests.every((test) => test(row)), problem };
}
