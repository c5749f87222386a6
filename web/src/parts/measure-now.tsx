import type { JSX } from "preact";
import { api } from "../api/client";
import type { Agent, RequestCounts } from "../api/types";
import { formatCount, formatSpan } from "../format";
import type { Params } from "../route";
import { useSession } from "../session";
import { Action, type Post } from "./action";
import { useLoad } from "./load";

const USUAL_BURN_S = 600;

function describe({ hosts, hosts_without_daemon: absent, ids }: RequestCounts): string {
  const waiting = hosts === 1 ? "It has no daemon" : `${absent} of them without a daemon`;
  if (ids.length === 0) return "That has been asked already, and is still open.";
  return `Asked ${formatCount(hosts, "host")}.${absent > 0 ? ` ${waiting}; the request waits for a day.` : ""}`;
}

const cancel = ({ ids }: RequestCounts): Post | null =>
  ids.length > 0 ? ["requests/cancel", { ids }] : null;

/** Those of the filters that are set, as a request's body takes them. */
export const pickersOf = (filters: Params): Params =>
  Object.fromEntries(Object.entries(filters).filter(([, value]) => String(value ?? "") !== ""));

/** Asks the daemons that `of` picks for a run, and no more of them than it says. With no filter there is no button. */
export function MeasureNow({ of }: { of: Params }): JSX.Element | null {
  const pickers = pickersOf(of);
  const isShown = useSession().mayOperate && Object.keys(pickers).length > 0;
  const { reply, isBusy } = useLoad<{ hosts: number }>(isShown ? api("request-targets", pickers) : null);
  const hosts = isBusy ? undefined : reply?.hosts;
  if (!isShown) return null;
  return (
    <Action
      post={["requests", { ...pickers, most_hosts: hosts }]}
      done={describe}
      undo={cancel}
      isOff={!hosts}
      look="counted"
      hint="Asks for a run at the daemon's next check-in, outside its quiet hours"
    >
      Measure now{hosts !== undefined && ` (${formatCount(hosts, "host")})`}
    </Action>
  );
}

/** Only where the host's own configuration allows a burn. */
export function BurnNow({
  of,
  agent,
  isOff,
}: {
  of: Record<string, string>;
  agent: Agent | undefined;
  isOff?: boolean;
}): JSX.Element | null {
  const seconds = Math.min(agent?.allowed_burn_s ?? 0, USUAL_BURN_S);
  if (seconds === 0) return null;
  return (
    <Action
      post={["requests", { ...of, burn_s: seconds }]}
      done={describe}
      undo={cancel}
      isOff={isOff}
      hint="Asks the daemon for full load with every result checked; a device in use is left alone"
    >
      Burn for {formatSpan(seconds)}
    </Action>
  );
}
