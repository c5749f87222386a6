/** What the charts share. */
import * as Plot from "@observablehq/plot";
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { navigate } from "../route";

/** Below this, margins leave no room for labels, and Plot throws. */
const LEAST_WIDTH_PX = 240;
const COLOURS = 8;
const DASHES = ["", "6 3", "2 2", "8 3 2 3"];

export const CHARACTER_PX = 6.6;

export const colourOf = (index: number): string => `var(--series-${index % COLOURS})`;

/** So that lines differ in more than their colour. */
export const dashesOf = (index: number): string => DASHES[index % DASHES.length] ?? "";

export function groupBy<Item>(items: Item[], keyOf: (item: Item) => unknown): [Item, ...Item[]][] {
  const groups = new Map<unknown, [Item, ...Item[]]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return [...groups.values()];
}

/** With some room at both ends, and at least `least` of the values' size wide, so that no noise looks large. */
export function domainOf(values: number[], least: number): [number, number] {
  const low = values.reduce((a, b) => Math.min(a, b), values[0] ?? 0);
  const high = values.reduce((a, b) => Math.max(a, b), values[0] ?? 0);
  const room = Math.max((high - low) * 0.06, (least * high - (high - low)) / 2) || 1;
  return [low < 0 ? low - room : Math.max(0, low - room), high + room];
}

interface Props {
  options: (width: number) => Plot.PlotOptions;
  /** It is drawn anew when one of these changes. */
  of: unknown[];
}

/** An Observable Plot that fills its width. A click follows the `to` of the datum that is pointed at. */
export function Figure({ options, of }: Props): JSX.Element {
  const holder = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const element = holder.current;
    if (!element) return;
    let drawnWidth = 0;
    const draw = (): void => {
      const width = Math.max(element.clientWidth, LEAST_WIDTH_PX);
      if (width === drawnWidth) return;
      const plot = Plot.plot({ color: { type: "identity" }, ...options((drawnWidth = width)), width });
      const target = (): string | undefined => (plot.value as { to?: string } | null)?.to;
      // The Content-Security-Policy forbids Plot's inline style sheet; charts.css stands in for it.
      plot.querySelector("style")?.remove();
      plot.setAttribute("role", "img");
      plot.addEventListener("input", () => plot.classList.toggle("pointing", Boolean(target())));
      plot.addEventListener("click", (event) => {
        const to = target();
        if ((event.target as Element).closest("a")) return;
        if (to && (event as PointerEvent).pointerType !== "touch") navigate(to); // a tap shows the tip
      });
      element.replaceChildren(plot);
    };
    draw();
    addEventListener("resize", draw);
    return () => removeEventListener("resize", draw);
  }, of);
  return <div class="figure" ref={holder} />;
}

export interface Key {
  text: ComponentChildren;
  colour: string;
  /** Without it, the key is a patch. */
  dashes?: string;
}

export function Legend({ keys }: { keys: Key[] }): JSX.Element {
  return (
    <ul class="legend">
      {keys.map(({ text, colour, dashes }, i) => (
        <li key={i}>
          <svg width={dashes === undefined ? 12 : 22} height="12" aria-hidden="true">
            <path
              d="M0 6h22"
              stroke={colour}
              stroke-width={dashes === undefined ? 12 : 2}
              stroke-dasharray={dashes}
            />
          </svg>
          {text}
        </li>
      ))}
    </ul>
  );
}
