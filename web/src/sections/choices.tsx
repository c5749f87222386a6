/** What can be chosen about a finding, and who has chosen what. */
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Finding, PastChoice, Signal } from "../api/types";
import { deviceName, formatTime } from "../format";
import { Action } from "../parts/action";
import { Card } from "../parts/basics";
import { waysOfDevice, waysOfRun } from "../parts/left-out";
import { deviceHref, SignInLink } from "../parts/links";
import { href } from "../route";
import { useSession } from "../session";

const NOTE_CHARACTERS = 1000;

/** The shapes of signals that are about a host, and not about their device. */
export const OF_HOST = ["missing", "shared_key"];

const DONE: Record<PastChoice["action"], string> = {
  acknowledge: "Acknowledged",
  accept: "Accepted as normal",
  reopen: "Reopened",
};

/** All three buttons keep their places. That of the present state only adds a note. */
function States({ finding }: { finding: Finding }): JSX.Element {
  const [note, setNote] = useState("");
  const path = `findings/${finding.id}`;
  const button = (action: PastChoice["action"], text: string, hint: string, isSo: boolean): JSX.Element => (
    <Action<Finding>
      post={[`${path}/${action}`, note.trim() ? { note: note.trim() } : {}]}
      done={`${DONE[action]}.`}
      undo={({ history }) => [`${path}/undo`, { choice: history[history.length - 1]?.id }]}
      onDone={() => setNote("")}
      isOff={isSo && !note.trim()}
      look={action === "acknowledge" ? "primary" : undefined}
      hint={hint}
    >
      {text}
    </Action>
  );
  const { state } = finding;
  return (
    <div class="controls">
      <input
        aria-label="Note"
        placeholder="Note, such as a ticket"
        maxLength={NOTE_CHARACTERS}
        value={note}
        onInput={(event) => setNote(event.currentTarget.value)}
      />
      {button("acknowledge", "Acknowledge", "It stays listed, below the open ones", state === "acknowledged")}
      {button("accept", "Accept as normal", "It leaves the list until it gets worse", state === "accepted")}
      {button(
        "reopen",
        "Reopen",
        "It needs attention again",
        state !== "acknowledged" && state !== "accepted",
      )}
    </div>
  );
}

export function Choices({ finding, signal }: { finding: Finding; signal: Signal }): JSX.Element {
  const { run, kind } = finding;
  if (!useSession().mayOperate)
    return (
      <p class="muted">
        To acknowledge or accept it, <SignInLink>sign in with an admin token</SignInLink> or an operator's.
      </p>
    );
  return (
    <div class="choices">
      {finding.state !== "resolved" && <States finding={finding} />}
      {!["driver_regression", "pattern"].includes(kind) && !OF_HOST.includes(signal.shape) && (
        <div class="controls">
          {run && kind !== "silent" && (
            <Action {...waysOfRun(run, "Analysis leaves the run out").out} then={href("run", { id: run })}>
              Exclude its first run
            </Action>
          )}
          <Action {...waysOfDevice(signal, "Analysis leaves the device out").out} then={deviceHref(signal)}>
            Retire {deviceName(signal)}
          </Action>
        </div>
      )}
    </div>
  );
}

/** Nothing if there is nothing to tell. */
export function PastChoices({
  finding: { history, has_lapsed, silenced_until },
}: {
  finding: Finding;
}): JSX.Element | null {
  if (history.length === 0 && !silenced_until) return null;
  return (
    <Card title="Who did what">
      {has_lapsed && (
        <p class="fault">
          It is worse, or covers more, than when it was acknowledged or accepted, so it needs attention again.
        </p>
      )}
      {silenced_until && (
        <p>
          Its hosts are <a href={href("maintenance")}>silenced</a> until {formatTime(silenced_until)}.
        </p>
      )}
      <ul class="past">
        {[...history].reverse().map(({ id, time, by, action, note, undone_at, undone_by }) => (
          <li key={id}>
            <strong>{undone_at ? <s>{DONE[action]}</s> : DONE[action]}</strong> by {by ?? "an admin"} on{" "}
            {formatTime(time)}
            {undone_at && `, and undone by ${undone_by ?? "an admin"} on ${formatTime(undone_at)}`}
            {note && <blockquote>{note}</blockquote>}
          </li>
        ))}
      </ul>
    </Card>
  );
}
