/** What analysis leaves out, and the way back. */
import type { JSX } from "preact";
import type { ListedRun, RetiredDevice } from "../../api/types";
import { formatTime, NONE } from "../../format";
import { Action } from "../../parts/action";
import { UrlSelect } from "../../parts/filters";
import { waysOfDevice, waysOfRun } from "../../parts/left-out";
import { DeviceLink, RunLink } from "../../parts/links";
import { type Kept, ListCard } from "../../parts/list-card";
import type { Column } from "../../parts/table";
import { param } from "../../route";

const ROWS = 15;

/** Struck out once it no longer holds, which leaves the column as wide as it was. */
const since = (time: string | null, isGone: boolean): JSX.Element | string =>
  !time ? NONE : isGone ? <s>{formatTime(time)}</s> : formatTime(time);

const OF_DEVICE: Column<Kept<RetiredDevice>>[] = [
  { title: "Device", cell: (device) => <DeviceLink device={device} /> },
  {
    title: "",
    cell: (device) => (
      <Action {...waysOfDevice(device).back} isOff={device.isGone}>
        Restore
      </Action>
    ),
  },
  { title: "Retired", cell: ({ retired_at, isGone }) => since(retired_at, isGone) },
  { title: "Model", cell: ({ model }) => model },
  { title: "Last run", cell: ({ last_run_at }) => formatTime(last_run_at) },
];

const OF_RUN: Column<Kept<ListedRun>>[] = [
  { title: "Run", cell: ({ id, started_at }) => <RunLink id={id} time={started_at} /> },
  { title: "Device", cell: (run) => <DeviceLink device={run} /> },
  {
    title: "",
    cell: ({ id, isGone }) => (
      <Action {...waysOfRun(id).back} isOff={isGone}>
        Include
      </Action>
    ),
  },
  { title: "Excluded", cell: ({ excluded_at, isGone }) => since(excluded_at, isGone) },
  { title: "Why", cell: ({ disturbed }) => <span class="prose">{disturbed ?? "An admin chose so."}</span> },
];

export function LeftOut(): JSX.Element {
  const reasons = (
    <UrlSelect
      name="why"
      label="Why"
      options={[
        ["", "By an admin"],
        ["disturbed", "As disturbed"],
      ]}
    />
  );
  return (
    <>
      <ListCard<RetiredDevice>
        title="Retired devices"
        path="retired-devices"
        limit={ROWS}
        columns={OF_DEVICE}
        keyOf={({ device_id }) => device_id}
        empty="No device is retired."
      />
      <ListCard<ListedRun>
        title="Excluded runs"
        path="runs"
        filter={{ left_out: param("why") || "by_admin" }}
        limit={ROWS}
        columns={OF_RUN}
        keyOf={({ id }) => id}
        aside={reasons}
        empty="No run is excluded for that reason."
      />
    </>
  );
}
