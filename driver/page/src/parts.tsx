// Small pieces that several sections use.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { State } from "./api";
import { sentence } from "./format";

const SIGNS: Record<State, string> = {
  completed: "●",
  stopped: "▲",
  diverged: "◆",
  failed: "■",
  running: "▶",
  paused: "‖",
  queued: "○",
  "may be running": "▷",
};

export function Badge({ state, children }: { state: State; children?: ComponentChildren }) {
  return (
    <span class={`badge ${state}`}>
      <span aria-hidden="true">{SIGNS[state]}</span> {children} {state}
    </span>
  );
}

/** In Assay's messages, backticks mark code. */
export function Coded({ text }: { text: string }) {
  const parts = text.split(/`([^`]*)`?/);
  return <>{parts.map((part, index) => (index % 2 ? <kbd key={index}>{part}</kbd> : part))}</>;
}

export function Prose({ text }: { text: string }) {
  return <Coded text={sentence(text)} />;
}

export function TrialLink({ id, children }: { id: number; children?: ComponentChildren }) {
  return <a href={`#trial/${id}`}>{children ?? `trial ${id}`}</a>;
}

export function Section({
  id,
  title,
  children,
}: {
  id: string;
  title: string;
  children: ComponentChildren;
}) {
  return (
    <section id={id} aria-label={title}>
      <h2>{title}</h2>
      {children}
    </section>
  );
}

export function Empty({ children }: { children: ComponentChildren }) {
  return <p class="card note wide">{children}</p>;
}

export function Command({ line }: { line: string }) {
  const [copied, setCopied] = useState("");
  if (!line) return null;
  return (
    <div class="command">
      <code>{line}</code>
      {navigator.clipboard && (
        <button
          type="button"
          onClick={() => navigator.clipboard.writeText(line).then(() => setCopied(line))}
        >
          {copied === line ? "Copied" : "Copy"}
        </button>
      )}
    </div>
  );
}

interface TableProps {
  title: string;
  head?: ComponentChildren[];
  rows: ComponentChildren[][];
}

export function Table({ title, head, rows }: TableProps) {
  if (rows.length === 0) return null;
  return (
    <div class={head && head.length > 3 ? "card wide" : "card"}>
      <h3>{title}</h3>
      <div class="scrolls">
        <table class="wraps" aria-label={title}>
          {head && (
            <thead>
              <tr>
                {head.map((cell, index) => (
                  <th key={index} scope="col">
                    {cell}
                  </th>
                ))}
              </tr>
            </thead>
          )}
          <tbody>
            {rows.map(([first, ...rest], index) => (
              <tr key={index}>
                <th scope="row">{first}</th>
                {rest.map((cell, index) => (
                  <td key={index}>{cell}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </div>
  );
}

export function Choice({
  label,
  options,
  value,
  onChoose,
}: {
  label: string;
  options: string[];
  value: string;
  onChoose: (option: string) => void;
}) {
  if (options.length < 2) return null;
  return (
    <select
      aria-label={label}
      value={value}
      onChange={(event) => onChoose(event.currentTarget.value)}
    >
      {options.map((option) => (
        <option key={option} value={option}>
          {option}
        </option>
      ))}
    </select>
  );
}
