/** One run, down to its samples. */
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { api } from "../api/client";
import { type Detail, readDetails } from "../api/document";
import type { Result, Run } from "../api/types";
import { Samples } from "../charts/samples";
import { deviceName, formatNumber, formatTime, NONE } from "../format";
import { Toggle } from "../parts/action";
import { Badge, Card, Empty, FactList, Heading, MetricName, MetricNote } from "../parts/basics";
import { chooseMetric, UrlSelect } from "../parts/filters";
import { waysOfRun } from "../parts/left-out";
import { deviceHref, DeviceLink, driverHref, DriverLink, hostHref } from "../parts/links";
import { Loaded, useLoad } from "../parts/load";
import { type Column, type CsvRow, Download, pick, Table } from "../parts/table";
import { readingsOf } from "../readings";
import { amended, href, param } from "../route";
import { Mismatches } from "../sections/burns";
import { Notes, Studies } from "../sections/studies";

const SIGNATURES = {
  valid:
    "The stored bytes match the host's signature, checked just now. That proves who sent them, not that the host measured honestly.",
  invalid: "The stored bytes no longer match the host's signature. Do not trust this run.",
  none: "This run was imported, so it has no signature, samples or curves.",
  dropped:
    "This run came signed. Retention has since dropped its bytes, and with them its samples and curves.",
};

const hasOriginal = (run: Run): boolean => run.signature === "valid" || run.signature === "invalid";

function Header({ run }: { run: Run }): JSX.Element {
  const neighbour = (id: string | null, text: string): JSX.Element | null =>
    id ? (
      <a class="button" href={href("run", { id, metric: param("metric") })}>
        {text}
      </a>
    ) : null;
  const lead = (
    <>
      {run.model} · driver <DriverLink driver={run.driver} />
    </>
  );
  return (
    <Heading
      title={`Run of ${deviceName(run)}, ${formatTime(run.started_at)}`}
      shown={
        <>
          Run of <DeviceLink device={run} />, {formatTime(run.started_at)}
        </>
      }
      lead={lead}
    >
      {neighbour(run.previous, "Earlier")}
      {neighbour(run.next, "Later")}
      <a
        class="button"
        href={href("compare", { of: [run.previous ?? [], run.id].flat().map((id) => `run:${id}`) })}
      >
        Compare
      </a>
      <Toggle ways={waysOfRun(run.id)} names={["Exclude", "Include"]} isOut={run.excluded_at !== null} />
    </Heading>
  );
}

function Measurement({ result, detail }: { result: Result; detail: Detail | undefined }): JSX.Element {
  return (
    <>
      <MetricNote of={{ ...result, description: detail?.description }} />
      {result.reason && (
        <p>
          <Badge of={result.status} /> {result.reason}
        </p>
      )}
      {detail?.samples.length ? (
        <Samples result={result} detail={detail} />
      ) : (
        !result.reason && <Empty>This result has no samples of its own.</Empty>
      )}
      <Notes detail={detail} />
      <FactList facts={detail?.facts ?? {}} />
    </>
  );
}

function Results({ run, details, metric }: { run: Run; details: Detail[]; metric: string }): JSX.Element {
  const detailOf = (result: Result): Detail | undefined =>
    details.find((detail) => detail.metric === result.metric);
  const showSamples = (): void =>
    document.querySelector("[aria-label=Samples]")?.scrollIntoView({ block: "nearest" });
  const columns: Column<Result>[] = [
    {
      title: "Metric",
      cell: (result) => (
        <span onClick={showSamples}>
          <MetricName of={result} to={hasOriginal(run) ? amended({ metric: result.metric }) : undefined} />
        </span>
      ),
    },
    {
      title: "Value",
      isNumeric: true,
      cell: (result) =>
        result.status === "ok" ? <strong>{formatNumber(result.value)}</strong> : <Badge of={result.status} />,
    },
    {
      title: "95% interval",
      isNumeric: true,
      cell: ({ value, low, high }) =>
        low === null ? NONE : `${formatNumber(low, value)} – ${formatNumber(high, value)}`,
    },
    {
      title: "What it measures",
      cell: (result) => <span class="prose">{result.reason ?? detailOf(result)?.description}</span>,
    },
  ];
  const rows = (): CsvRow[] =>
    run.results.map((result) =>
      pick(result, "metric", "method", "unit", "better", "status", "value", "low", "high", "reason"),
    );
  return (
    <Card title="Results" aside={<Download name="results" rows={rows} />}>
      <Table
        columns={columns}
        rows={run.results}
        isCurrent={(result) => hasOriginal(run) && result.metric === metric}
      />
    </Card>
  );
}

function Provenance({ run }: { run: Run }): JSX.Element {
  const readings = Object.fromEntries(readingsOf(run).map(({ title, text }) => [title, text]));
  const original = hasOriginal(run) && (
    <a href={api(`runs/${run.id}/signed`)} download={`${run.id}.json`}>
      Download the signed original
    </a>
  );
  return (
    <>
      <Card title="Signature" aside={original}>
        <p>
          <Badge of={run.signature}>{run.signature === "none" ? "unsigned" : run.signature}</Badge>{" "}
          {SIGNATURES[run.signature]}
        </p>
        <FactList
          facts={{
            run: run.id,
            received: formatTime(run.received_at),
            key: run.key,
            [run.key_was_rotated ? "key replaced" : "key revoked"]:
              run.key_revoked_at && formatTime(run.key_revoked_at),
          }}
        />
      </Card>
      <Card title="Set-up">
        <FactList
          facts={{ ...run.device, ...run.context, ...readings }}
          links={
            new Map([
              ["uid", deviceHref(run)],
              ["driver", driverHref(run.driver)],
              ["hostname", hostHref(run.host)],
            ])
          }
        />
      </Card>
    </>
  );
}

function Contents({ run }: { run: Run }): JSX.Element {
  const isSigned = hasOriginal(run);
  const document = useLoad<unknown>(isSigned ? api(`runs/${run.id}/signed`) : null);
  const details = useMemo(() => readDetails(document.reply), [document.reply]);
  const names = run.results.map(({ metric }) => metric);
  const metric = chooseMetric(names);
  const result = run.results.find((other) => other.metric === metric);
  return (
    <>
      <Header run={run} />
      {run.disturbed && (
        <p class="card">
          <Badge of="disturbed" /> The agent says: {run.disturbed}.{" "}
          {run.excluded_at ? "Analysis leaves this run out." : "An admin has included it all the same."}
        </p>
      )}
      {run.excluded_at && !run.disturbed && (
        <p class="card">
          <Badge of="excluded" /> Analysis has left this run out since {formatTime(run.excluded_at)}.
        </p>
      )}
      {run.signature === "invalid" && (
        <p class="failure" role="alert">
          {SIGNATURES.invalid}
        </p>
      )}
      <Mismatches rows={details.flatMap(({ mismatches }) => mismatches)} />
      {isSigned && (
        <Card
          title="Samples"
          aside={<UrlSelect name="metric" label="Metric" options={names} value={metric} />}
        >
          <Loaded from={document}>
            {() =>
              result ? (
                <Measurement result={result} detail={details.find((detail) => detail.metric === metric)} />
              ) : (
                <Empty>This run did not measure {metric}.</Empty>
              )
            }
          </Loaded>
        </Card>
      )}
      <Studies details={details} />
      <Results run={run} details={details} metric={metric} />
      <Provenance run={run} />
    </>
  );
}

export function RunPage(): JSX.Element {
  const run = useLoad<Run>(api(`runs/${encodeURIComponent(param("id") || "?")}`));
  return <Loaded from={run}>{(reply) => <Contents run={reply} />}</Loaded>;
}
