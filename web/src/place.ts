/** Where the reader was on a page. The browser cannot restore that itself, since a page is empty until its replies have come. */

export interface Place {
  top: number;
  /** The control with the focus, as its name and its number among those of that name. */
  focus?: [name: string, index: number];
}

const CONTROLS = "main :is(a, button, input, select, textarea, summary)";
const CALM_FRAMES = 3;
const PATIENCE_MS = 10_000;

const nameOf = (control: Element): string =>
  `${control.tagName} ${control.getAttribute("aria-label") ?? control.getAttribute("href") ?? control.textContent}`;

const controlsNamed = (name: string): HTMLElement[] =>
  [...document.querySelectorAll<HTMLElement>(CONTROLS)].filter((control) => nameOf(control) === name);

export function currentPlace(): Place {
  const control = document.activeElement;
  if (!(control instanceof HTMLElement) || !control.matches(CONTROLS)) return { top: scrollY };
  return { top: scrollY, focus: [nameOf(control), controlsNamed(nameOf(control)).indexOf(control)] };
}

let restoring = new AbortController();

export const stopRestoring = (): void => restoring.abort();

/** Holds the page at that place until it has loaded, or the reader does something. */
export function restore({ top, focus }: Place): void {
  stopRestoring();
  const { signal } = (restoring = new AbortController());
  for (const type of ["wheel", "keydown", "pointerdown"]) addEventListener(type, stopRestoring, { signal });
  const deadline = performance.now() + PATIENCE_MS;
  let calm = 0;
  const step = (): void => {
    if (signal.aborted) return;
    scrollTo(0, top);
    if (focus) controlsNamed(focus[0])[focus[1]]?.focus({ preventScroll: true });
    calm = document.querySelector("[aria-busy=true]") ? 0 : calm + 1;
    if (calm < CALM_FRAMES && performance.now() < deadline) requestAnimationFrame(step);
    else stopRestoring();
  };
  requestAnimationFrame(step);
}
