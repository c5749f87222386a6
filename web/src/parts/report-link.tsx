import type { JSX } from "preact";
import { api } from "../api/client";
import { filterStart, type Params } from "../route";

/** The server's printable page on the devices that `of` picks, in the time that this page shows. */
export function ReportLink({ of }: { of: Params }): JSX.Element {
  return (
    <a
      class="button"
      href={api("report", { ...of, from: filterStart() })}
      target="_blank"
      rel="noopener"
      title="One page to print or to send, with a verdict on each device"
    >
      Report
    </a>
  );
}
