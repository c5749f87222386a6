/** What the server's JSON API gives; see docs/api.md. */

export interface List<Item> {
  items: Item[];
  next: string | null;
  total?: number;
}

export interface Access {
  signed_in: boolean;
  may_read: boolean;
  may_admin: boolean;
  simulated: boolean;
}

export interface Metric {
  metric: string;
  method: number;
  unit: string;
  better: "higher" | "lower";
  description?: string | null;
}

export interface DeviceName {
  device_id: number;
  host: string;
  uid: string;
}

export interface Device {
  id: number;
  host: string;
  labels: Record<string, string>;
  uid: string;
  platform: string;
  model: string;
  driver: string;
  compute_units: number | null;
  memory_bytes: number | null;
  last_run_at: string;
  retired_at: string | null;
}

export interface Summary {
  hosts: number;
  devices: number;
  models: number;
  silent_hosts: number;
  troubled_hosts: number;
  findings: { open: number; suspected: number; routine: number; acknowledged: number };
  held_rollouts: number;
  enrolled_hosts: number;
  has_runs: boolean;
  last_run_at: string | null;
  is_analysed: boolean;
}

export interface Facets {
  models: string[];
  drivers: string[];
  labels: string[];
}

export interface Matches extends Facets {
  hosts: string[];
  devices: Pick<Device, "id" | "host" | "uid" | "model" | "platform">[];
  findings: { id: string; title: string }[];
}

export interface Signal extends DeviceName {
  model: string;
  metric: string | null;
  unit: string | null;
  shape: string;
  since: string;
  until: string | null;
  runs: number;
  change: number | null;
  low: number | null;
  high: number | null;
  value: number | null;
  reference: number | null;
  driver_from: string | null;
  driver_to: string | null;
}

export interface Finding {
  id: string;
  kind: string;
  state: "open" | "suspected" | "acknowledged" | "notice" | "accepted" | "resolved";
  title: string;
  since: string;
  until: string | null;
  hosts: number;
  devices: number;
  strength: string;
  evidence: string;
  changes: { what: string; from: string; to: string }[];
  cause: string;
  why: string;
  next_step: string;
  run: string | null;
  note: string | null;
  chosen_at: string | null;
  signal_count: number;
  signals: Signal[];
}

export type BriefFinding = Pick<Finding, "id" | "kind" | "state" | "title" | "since" | "why" | "note">;

export interface Standing extends Metric, DeviceName {
  model: string;
  driver: string;
  time: string;
  status: string;
  latest: number | null;
  value: number | null;
  reference: number | null;
  change: number | null;
  noise: number | null;
  standing: "slow" | "normal" | "fast" | null;
}

export type Mark = [
  id: number,
  value: number,
  slow?: 0 | 1,
  host?: string,
  uid?: string,
  change?: number | null,
];

export interface Group extends Metric {
  cohort: string;
  model: string;
  platform: string;
  compute_units: number;
  memory_bytes: number;
  group: string | null;
  devices: number;
  slow: number;
  failed: number;
  low_quartile: number | null;
  median: number | null;
  high_quartile: number | null;
  marks: Mark[];
}

export interface HeatCell {
  device_id: number;
  uid: string;
  standing: string;
  change: number | null;
  distance: number | null;
}

export interface HeatRow {
  host: string;
  cells: (HeatCell | null)[];
}

export interface HeatMap extends List<HeatRow> {
  metrics: string[];
}

export interface Series extends Metric, DeviceName {
  model: string;
  platform: string;
  points: [time: string, value: number | null, run: string, status: string][];
  drivers: { time: string; from: string; to: string }[];
  changes: { finding: string; shape: string; since: string; until: string | null; change: number | null }[];
}

export interface Band {
  model: string;
  platform: string;
  method: number;
  unit: string;
  devices: number;
  points: [time: string, low: number, median: number, high: number][];
}

export interface History {
  series: Series[];
  bands: Band[];
}

export type Facts = Record<string, unknown>;

export interface ListedRun extends DeviceName {
  id: string;
  model: string;
  platform: string;
  driver: string;
  started_at: string;
  signed: boolean;
  excluded_at: string | null;
  disturbed: string | null;
  context: Facts;
  health: Facts | null;
}

export interface Result extends Metric {
  status: string;
  value: number | null;
  low: number | null;
  high: number | null;
  reason: string | null;
}

export interface Run extends Omit<ListedRun, "signed"> {
  signature: "valid" | "invalid" | "none" | "dropped";
  key: string | null;
  key_revoked_at: string | null;
  key_was_rotated: boolean;
  received_at: string;
  device: Facts;
  previous: string | null;
  next: string | null;
  results: Result[];
}

export interface Side extends DeviceName {
  of: string;
  kind: "host" | "device" | "run";
  model: string;
  platform: string;
  devices: number;
  run: string | null;
  time: string;
  choices: { model: string; platform: string }[];
  setup: Record<string, string | null> | null;
  curves: unknown[];
}

export interface Contrast {
  value: number | null;
  status: string;
  slowest?: number;
  ratio?: number;
  low?: number;
  high?: number;
  verdict?: string;
}

export interface ComparedMetric extends Metric {
  assumes_noise: boolean;
  sides: (Contrast | null)[];
}

export interface Comparison {
  sides: Side[];
  metrics: ComparedMetric[];
}

export type Judgement = "slower" | "faster" | "no_change" | "not_enough_data";

export interface MetricVerdict extends Metric {
  verdict: Judgement;
  change: number | null;
  low: number | null;
  high: number | null;
  uncorrected: number | null;
  before: number | null;
  moved: number;
  stayed: number;
}

export interface Rollout {
  cohort: string;
  model: string;
  platform: string;
  subject: "driver" | "kernel" | "firmware";
  version_from: string;
  version_to: string;
  decision: "go" | "hold" | "wait";
  rollback: boolean;
  advice: string;
  reasons: { code: string; message: string; first_hosts: string[] }[];
  verdict: Judgement;
  since: string;
  moved: number;
  hosts: number;
  stayed: number;
  metrics: MetricVerdict[];
}

export interface DriverUse {
  model: string;
  platform: string;
  driver: string;
  devices: number;
  hosts: number;
  share: number;
}

export type Part = "within_run" | "between_runs" | "between_devices" | "between_hosts" | "between_drivers";

export interface Variance extends Metric {
  cohort: string;
  model: string;
  platform: string;
  devices: number;
  hosts: number;
  typical: number | null;
  left_out: { outliers: number; hosts: number; failed: number };
  with_outliers: Pick<Variance, "spread" | "share">;
  spread: Record<Part, number | null>;
  share: Record<Part, number | null>;
  detectable: { one_run: number | null; step: number | null; outlier: number | null };
  noisiest: (DeviceName & { spread: number })[];
}

export interface Notice {
  kind: string;
  message: string;
  since?: string;
}

export interface Agent {
  host: string;
  version: string | null;
  checked_in_at: string | null;
  daemon: boolean;
  next_run_at: string | null;
  quiet_until: string | null;
  spooled: number | null;
  released_until: string | null;
  revoked: boolean;
  notices: Notice[];
}

export interface RunRequest {
  id: number;
  host: string;
  uid: string | null;
  metrics: string[];
  profile: string | null;
  finding: string | null;
  state: string;
  refusal: string | null;
  created_at: string;
}

export interface RequestCounts {
  hosts: number;
  hosts_without_daemon: number;
}
