/** One finding: what was seen, why, and what to do. */
import type { JSX } from "preact";
import { api } from "../api/client";
import type { Finding, Signal } from "../api/types";
import { formatChange, formatCount, formatInterval, formatTime, formatValue, inWords, NONE } from "../format";
import { Badge, Card, Heading } from "../parts/basics";
import { DeviceLink, Linked, type Name, namesOfDevice, namesOfDrivers } from "../parts/links";
import { Loaded, useLoad } from "../parts/load";
import { type Column, Table } from "../parts/table";
import { amended, href, param } from "../route";
import { Choices, OF_HOST, PastChoices } from "../sections/choices";
import { Distribution } from "../sections/distribution";
import { Histories } from "../sections/history";
import { Moves } from "../sections/moves";
import { Health } from "../sections/runs";

const SIGNALS = 25;

const namesIn = ({ signals, changes }: Finding): Name[] => [
  ...signals.flatMap((signal) => [
    ...namesOfDevice(signal),
    ...namesOfDrivers(
      signal.driver_from,
      signal.driver_to,
      signal.trait === "driver" ? signal.trait_value : null,
    ),
  ]),
  ...changes.flatMap(({ what, from, to }) => (what === "driver" ? namesOfDrivers(from, to) : [])),
];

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
      <p>
        <Linked text={finding.evidence} names={namesIn(finding)} />
      </p>
      {isReading && !OF_HOST.includes(signal.shape) && <Health filter={{ device_id }} />}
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
      <span class="state">
        <Badge of={finding.state} />
      </span>{" "}
      {inWords(finding.kind)} · since {formatTime(finding.since)}
      {finding.until && ` until ${formatTime(finding.until)}`} · {finding.strength} evidence · {finding.id}
    </>
  );
  return (
    <>
      <Heading
        title={finding.title}
        shown={<Linked text={finding.title} names={namesIn(finding)} />}
        lead={lead}
      />
      <div class="pair">
        <Card title="Likely cause">
          <p>{finding.why}</p>
          {finding.changes.length > 0 && (
            <dl class="facts">
              {finding.changes.map(({ what, from, to }) => (
                <div key={what}>
                  <dt>{inWords(what)}</dt>
                  <dd>
                    <Linked
                      text={`${from} → ${to}`}
                      names={what === "driver" ? namesOfDrivers(from, to) : []}
                    />
                  </dd>
                </div>
              ))}
            </dl>
          )}
        </Card>
        <Card title="Next step">
          <p>{finding.next_step.split("`").map((part, i) => (i % 2 ? <code key={i}>{part}</code> : part))}</p>
          {signal && <Choices finding={finding} signal={signal} />}
        </Card>
      </div>
      <PastChoices finding={finding} />
      {signal && <Moves filter={{ device_id: signal.device_id }} />}
      {signal && <Evidence finding={finding} signal={signal} />}
      {signal && <Signals finding={finding} current={signal} />}
    </>
  );
}

export function FindingPage(): JSX.Element {
  const finding = useLoad<Finding>(api(`findings/${encodeURIComponent(param("id"))}`, { signals: SIGNALS }));
  return <Loaded from={finding}>{(reply) => <Incident finding={reply} />}</Loaded>;
}
