/** One finding: what was seen, why, and what to do. */
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { api } from "../api/client";
import type { Finding, Signal } from "../api/types";
import {
  deviceName,
  formatChange,
  formatCount,
  formatInterval,
  formatTime,
  formatValue,
  inWords,
  NONE,
} from "../format";
import { Action } from "../parts/action";
import { Badge, Card, DeviceLink, Heading } from "../parts/basics";
import { Loaded, useLoad } from "../parts/load";
import { type Column, Table } from "../parts/table";
import { amended, href, param } from "../route";
import { Distribution } from "../sections/distribution";
import { Histories } from "../sections/history";
import { Health, useRuns } from "../sections/runs";
import { useSession } from "../session";

const SIGNALS = 25;
const NOTE_CHARACTERS = 1000;
const OF_HOST = ["missing", "shared_key"];

function Choices({ finding, signal }: { finding: Finding; signal: Signal }): JSX.Element {
  const [note, setNote] = useState("");
  const { state, run } = finding;
  const body = note.trim() ? { note: note.trim() } : {};
  const path = `findings/${finding.id}`;
  if (!useSession().mayAdmin)
    return (
      <p class="muted">
        To acknowledge or accept it, <a href={href("sign-in")}>sign in with an admin token</a>.
      </p>
    );
  return (
    <div class="choices">
      {state !== "resolved" && (
        <div class="controls">
          <input
            aria-label="Note"
            placeholder="Note, such as a ticket"
            maxLength={NOTE_CHARACTERS}
            value={note}
            onInput={(event) => setNote(event.currentTarget.value)}
          />
          {state !== "acknowledged" && (
            <Action
              path={`${path}/acknowledge`}
              body={body}
              isPrimary
              hint="It stays listed, below the open ones"
            >
              Acknowledge
            </Action>
          )}
          {state !== "accepted" && (
            <Action path={`${path}/accept`} body={body} hint="It leaves the list until it gets worse">
              Accept as normal
            </Action>
          )}
          {(state === "acknowledged" || state === "accepted") && (
            <Action path={`${path}/reopen`} body={body} hint="Takes that back">
              Reopen
            </Action>
          )}
        </div>
      )}
      {!["driver_regression", "pattern"].includes(finding.kind) && !OF_HOST.includes(signal.shape) && (
        <div class="controls">
          {run && finding.kind !== "silent" && (
            <Action
              path={`runs/${run}/exclude`}
              then={href("run", { id: run })}
              hint="Analysis leaves the run out. Its page can take that back."
            >
              Exclude its first run
            </Action>
          )}
          <Action
            path={`devices/${signal.device_id}/retire`}
            then={href("device", { id: signal.device_id })}
            hint="Analysis leaves the device out. Its page can take that back."
          >
            Retire {deviceName(signal)}
          </Action>
        </div>
      )}
    </div>
  );
}

function Readings({ signal }: { signal: Signal }): JSX.Element {
  return (
    <Loaded from={useRuns({ device_id: signal.device_id })}>{({ items }) => <Health runs={items} />}</Loaded>
  );
}

function Evidence({ finding, signal }: { finding: Finding; signal: Signal }): JSX.Element {
  const { metric, model, device_id } = signal;
  const aside = (
    <>
      {(signal.driver_to !== null || ["kernel", "firmware"].includes(finding.cause)) && (
        <a href={href("drivers", { model })}>The decision on the rollout</a>
      )}
      {finding.run && (
        <a href={href("run", { id: finding.run, metric })}>
          {finding.kind === "silent" ? "Last" : "First"} run
        </a>
      )}
      <DeviceLink device={signal} metric={metric} />
    </>
  );
  const showsCohort = ["outlier", "pattern"].includes(finding.kind) && signal.until === null;
  const isReading = metric === null || metric.startsWith("health.") || signal.shape.startsWith("ecc");
  return (
    <Card title="Evidence" aside={aside}>
      <p>{finding.evidence}</p>
      {isReading && !OF_HOST.includes(signal.shape) && <Readings signal={signal} />}
      {!isReading && showsCohort && <Distribution filter={{ model }} metric={metric} marked={device_id} />}
      {!isReading && (!showsCohort || signal.runs > 1) && (
        <Histories filter={{ device_id, metric }} isExplained={showsCohort} />
      )}
    </Card>
  );
}

function Signals({ finding, current }: { finding: Finding; current: Signal }): JSX.Element {
  const columns: Column<Signal>[] = [
    { title: "Device", cell: (signal) => <DeviceLink device={signal} metric={signal.metric} /> },
    {
      title: "Metric",
      cell: (signal) => (
        <a href={amended({ signal: finding.signals.indexOf(signal) || null })}>
          {signal.metric ?? inWords(signal.shape)}
        </a>
      ),
    },
    { title: "Reads", isNumeric: true, cell: (signal) => formatValue(signal.value, signal.unit) },
    {
      title: finding.kind === "pattern" ? "The others read" : "Should read",
      isNumeric: true,
      cell: (signal) => (signal.value === null ? NONE : formatValue(signal.reference, signal.unit)),
    },
    { title: "Speed", isNumeric: true, cell: (signal) => <strong>{formatChange(signal.change)}</strong> },
    { title: "95% interval", isNumeric: true, cell: (signal) => formatInterval(signal.low, signal.high) },
    { title: "Since", cell: (signal) => formatTime(signal.since) },
    { title: "Until", cell: (signal) => (signal.until ? formatTime(signal.until) : "now") },
  ];
  return (
    <Card
      title={`Affects ${formatCount(finding.devices, "device")} on ${formatCount(finding.hosts, "host")}`}
      aside={
        <a
          class="button quiet"
          href={api("findings.csv", { id: finding.id })}
          aria-label="Download this finding as CSV"
        >
          CSV
        </a>
      }
    >
      <Table columns={columns} rows={finding.signals} isCurrent={(signal) => signal === current} />
      {finding.signal_count > finding.signals.length && (
        <p class="muted">
          These are the worst {finding.signals.length} of {finding.signal_count.toLocaleString("en")}. The CSV
          has all.
        </p>
      )}
    </Card>
  );
}

function Incident({ finding }: { finding: Finding }): JSX.Element {
  const signal = finding.signals[Number(param("signal"))] ?? finding.signals[0];
  const lead = (
    <>
      <Badge of={finding.state} /> {inWords(finding.kind)} · since {formatTime(finding.since)}
      {finding.until && ` until ${formatTime(finding.until)}`} · {finding.strength} evidence · {finding.id}
    </>
  );
  return (
    <>
      <Heading title={finding.title} lead={lead} />
      <div class="pair">
        <Card title="Likely cause">
          <p>{finding.why}</p>
          {finding.changes.length > 0 && (
            <dl class="facts">
              {finding.changes.map(({ what, from, to }) => (
                <div key={what}>
                  <dt>{inWords(what)}</dt>
                  <dd>
                    {from} → {to}
                  </dd>
                </div>
              ))}
            </dl>
          )}
        </Card>
        <Card title="Next step">
          <p>{finding.next_step.split("`").map((part, i) => (i % 2 ? <code key={i}>{part}</code> : part))}</p>
          {finding.note && (
            <blockquote>
              {finding.note} <small>{finding.chosen_at && formatTime(finding.chosen_at)}</small>
            </blockquote>
          )}
          {signal && <Choices key={finding.state} finding={finding} signal={signal} />}
        </Card>
      </div>
      {signal && <Evidence finding={finding} signal={signal} />}
      {signal && <Signals finding={finding} current={signal} />}
    </>
  );
}

export function FindingPage(): JSX.Element {
  const finding = useLoad<Finding>(api(`findings/${encodeURIComponent(param("id"))}`, { signals: SIGNALS }));
  return <Loaded from={finding}>{(reply) => <Incident finding={reply} />}</Loaded>;
}
