import type { JSX } from "preact";
import type { Agent, RequestCounts } from "../api/types";
import { formatCount, formatSpan } from "../format";
import { Action } from "./action";

const USUAL_BURN_S = 600;

function describe(reply: unknown): string {
  const { hosts, hosts_without_daemon: absent } = reply as RequestCounts;
  const waiting = hosts === 1 ? "It has no daemon" : `${absent} of them without a daemon`;
  return `Asked ${formatCount(hosts, "host")}.${absent > 0 ? ` ${waiting}; the request waits for a day.` : ""}`;
}

/** Asks the daemons that `of` picks for a run. Its empty fields pick nothing, and with none there is no button. */
export function MeasureNow({ of }: { of: Record<string, string | string[]> }): JSX.Element | null {
  const picks = Object.entries(of).filter(([, value]) => value.length > 0);
  if (picks.length === 0) return null;
  return (
    <Action
      key={JSON.stringify(picks)}
      path="requests"
      body={Object.fromEntries(picks)}
      describe={describe}
      hint="Asks for a run at the daemon's next check-in, outside its quiet hours"
    >
      Measure now
    </Action>
  );
}

/** Only where the host's own configuration allows a burn. */
export function BurnNow({
  of,
  agent,
}: {
  of: Record<string, string>;
  agent: Agent | undefined;
}): JSX.Element | null {
  const seconds = Math.min(agent?.allowed_burn_s ?? 0, USUAL_BURN_S);
  if (seconds === 0) return null;
  return (
    <Action
      key={JSON.stringify(of)}
      path="requests"
      body={{ ...of, burn_s: seconds }}
      describe={describe}
      hint="Asks the daemon for full load with every result checked; a device in use is left alone"
    >
      Burn for {formatSpan(seconds)}
    </Action>
  );
}
