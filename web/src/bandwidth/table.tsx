import type { JSX } from "preact";
import type { Latest } from "../api";
import { formatNumber, formatTime } from "../format";
import { describe, METRICS, type Row, shortUid, UNIT } from "./rows";

/** The small print under a value: its interval, and whatever sets it apart from its row. */
function remarks(result: Latest, value: number, lastRunAt: string): string[] {
  const { low, high } = result;
  const lines: string[] = [];
  if (low !== null && high !== null) lines.push(`${formatNumber(low, value)} – ${formatNumber(high, value)}`);
  if (result.unit !== UNIT) lines.push(`in ${result.unit}`);
  if (result.time !== lastRunAt) lines.push(`from ${formatTime(result.time)}`);
  return lines;
}

function ResultCell({ row, metric }: { row: Row; metric: string }): JSX.Element {
  const result = row.results.get(metric);
  if (!result) return <td class="number muted">–</td>;
  if (result.value === null)
    return (
      <td class="number" title={describe(result)}>
        <span class="fault">{result.status}</span>
        <small class="reason">{result.reason}</small>
      </td>
    );
  return (
    <td class="number" title={describe(result)}>
      {formatNumber(result.value)}
      {remarks(result, result.value, row.device.last_run_at).map((line) => (
        <small key={line}>{line}</small>
      ))}
    </td>
  );
}

export function BandwidthTable({ rows }: { rows: Row[] }): JSX.Element {
  return (
    <div class="scroller" tabIndex={0} role="region" aria-label="Bandwidth by device">
      <table>
        <thead>
          <tr>
            <th>Host</th>
            <th>Device</th>
            <th>Driver</th>
            {METRICS.map(({ name, title }) => (
              <th key={name} class="number">
                {title}, {UNIT}
              </th>
            ))}
            <th class="number">Last run</th>
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={row.device.id}>
              <th scope="row">
                {row.device.host}
                <small>
                  {Object.entries(row.device.labels)
                    .map(([key, value]) => `${key}=${value}`)
                    .join(" ")}
                </small>
              </th>
              <td>
                {row.device.model}
                <small title={row.device.uid}>{shortUid(row.device.uid)}</small>
              </td>
              <td>
                {row.device.driver}
                <small>{row.device.platform}</small>
              </td>
              {METRICS.map(({ name }) => (
                <ResultCell key={name} row={row} metric={name} />
              ))}
              <td class="number" title={row.device.last_run_at}>
                {formatTime(row.device.last_run_at)}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
