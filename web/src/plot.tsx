import * as Plot from "@observablehq/plot";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

/** Below this, margins leave no room for labels, and Plot throws. */
const LEAST_WIDTH_PX = 240;

/** An Observable Plot that fills the width that it is given. */
export function Figure({ options }: { options: (width: number) => Plot.PlotOptions }): JSX.Element {
  const holder = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const element = holder.current;
    if (!element) return;
    const draw = (): void => {
      const width = Math.max(element.clientWidth, LEAST_WIDTH_PX);
      const plot = Plot.plot({ ...options(width), width });
      // The Content-Security-Policy forbids Plot's inline style sheet; style.css stands in for it.
      plot.querySelector("style")?.remove();
      element.replaceChildren(plot);
    };
    draw();
    addEventListener("resize", draw);
    return () => removeEventListener("resize", draw);
  }, [options]);
  return <div class="figure" ref={holder} />;
}
