/** A choice may bring another control under the pointer, or another page. The rest of a double click must not land on that. */

const HOLD_MS = 1000;
const NEAR_PX = 8;

let last: MouseEvent | undefined;
let held: { click: MouseEvent; until: number } | undefined;

const controlOf = ({ target }: MouseEvent): unknown =>
  target instanceof Element && target.closest("a, button");

function guard(event: MouseEvent): void {
  const isOfPointer = event.detail > 0;
  const isStray =
    held &&
    isOfPointer &&
    performance.now() < held.until &&
    Math.hypot(event.clientX - held.click.clientX, event.clientY - held.click.clientY) < NEAR_PX &&
    (event.detail > 1 || controlOf(event) !== controlOf(held.click));
  if (!isStray) return void (last = isOfPointer ? event : undefined);
  event.preventDefault();
  event.stopImmediatePropagation();
}

export const guardPointer = (): void => addEventListener("click", guard, { capture: true });

/** Holds the spot of the last click while `work` goes on, and for a moment after it. */
export async function holdPointer<Result>(work: Promise<Result>): Promise<Result> {
  const hold = (held = last && { click: last, until: Infinity });
  try {
    return await work;
  } finally {
    if (hold) hold.until = performance.now() + HOLD_MS;
  }
}
