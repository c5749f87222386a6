/** The time that a view shows: the last so many days, or any range of dates. */
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { formatTime } from "../format";
import { amend, filterStart, param } from "../route";
import { type Option, Select } from "./filters";

const DATES = "dates";
const USUAL_RANGE_MS = 30 * 86_400_000;
const PERIODS: Option[] = [
  ["", "Any time"],
  ["1", "Last 24 hours"],
  ["7", "Last 7 days"],
  ["30", "Last 30 days"],
  ["90", "Last 90 days"],
  ["365", "Last year"],
];

const dayOf = (time: string | number): string => formatTime(new Date(time).toISOString()).slice(0, 10);

/** A redraw leaves it alone, and a year that is half typed is not taken. */
function Day({ name, label }: { name: string; label: string }): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  const day = param(name);
  useLayoutEffect(() => {
    if (input.current && input.current.value !== day) input.current.value = day;
  }, [day]);
  return (
    <input
      ref={input}
      type="date"
      class="set"
      aria-label={label}
      min="1970-01-01"
      max="2099-12-30"
      required
      onChange={({ currentTarget }) =>
        currentTarget.checkValidity() && amend({ [name]: currentTarget.value })
      }
    />
  );
}

/** A view of the present can leave out what has not been measured since a day, but its time has no end. */
export function TimeFilter({ isOfPresent = false }: { isOfPresent?: boolean }): JSX.Element {
  const [from, to] = [param("from"), isOfPresent ? "" : param("to")];
  const pick = (days: string): void =>
    amend(
      days === DATES
        ? {
            days: null,
            from: dayOf(filterStart() ?? Date.now() - USUAL_RANGE_MS),
            to: isOfPresent ? null : dayOf(Date.now()),
          }
        : { days, from: null, to: null },
    );
  return (
    <>
      <Select
        label="Time"
        value={from || to ? DATES : param("days")}
        options={[...PERIODS, [DATES, isOfPresent ? "Measured since…" : "Dates…"]]}
        onPick={pick}
      />
      {(from || to) && <Day name="from" label="First day" />}
      {(from || to) && !isOfPresent && <Day name="to" label="Last day" />}
      {to && to < from && (
        <span class="fault" role="alert">
          The last day is before the first.
        </span>
      )}
    </>
  );
}
