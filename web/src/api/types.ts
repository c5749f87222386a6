/** Short names for what the API gives. `make lint` generates ./openapi from docs/openapi.json. */
import type { components, paths } from "./openapi";

type Schemas = components["schemas"];
type Reply<Path extends "/api/v1/facets" | "/api/v1/heat-map" | "/api/v1/standings"> =
  paths[Path]["get"]["responses"][200]["content"]["application/json"];

export type Access = Schemas["Access"];
export type Agent = Schemas["Agent"];
export type AnalysisTrouble = Schemas["AnalysisTrouble"];
export type Band = Schemas["Band"];
export type Burn = Schemas["Burn"];
export type ComparedMetric = Schemas["ComparedMetric"];
export type Comparison = Schemas["Comparison"];
export type Contrast = Schemas["Contrast"];
export type Device = Schemas["Device"];
export type DriverUse = Schemas["DriverUse"];
export type HeatCell = Schemas["HeatCell"];
export type HeatRow = Schemas["HeatRow"];
export type History = Schemas["History"];
export type Judgement = Schemas["Judgement"];
export type ListedRun = Schemas["ListedRun"];
export type Matches = Schemas["Matches"];
export type MetricVerdict = Schemas["MetricVerdict"];
export type Notice = Schemas["Notice"];
export type Result = Schemas["Result"];
export type Rollout = Schemas["Rollout"];
export type Run = Schemas["Run"];
export type Series = Schemas["Series"];
export type Side = Schemas["Side"];
export type Signal = Schemas["Signal"];
export type Standing = Schemas["Standing"];
export type Summary = Schemas["Summary"];
export type Variance = Schemas["Variance"];
export type RequestCounts = Schemas["OrderCounts"];
export type RunRequest = Schemas["Request"];
export type AuditEntry = Schemas["AuditEntry"];
export type ChangedRequests = Schemas["ChangedRequests"];
export type Delivery = Schemas["Delivery"];
export type Destination = Schemas["Destination"];
export type DeviceReadings = Schemas["DeviceReadings"];
export type FleetEvent = Schemas["Event"];
export type Host = Schemas["Host"];
export type Merge = Schemas["Merge"];
export type Move = Schemas["Move"];
export type PastChoice = Schemas["Choice"];
export type Reference = Schemas["Reference"];
export type RetiredDevice = Schemas["RetiredDevice"];
export type Silence = Schemas["Silence"];
export type Token = Schemas["Token"];
export type Facets = Reply<"/api/v1/facets">;
export type HeatMap = Reply<"/api/v1/heat-map">;

/** A page of any list. */
export type List<Item> = { items: Item[] } & Pick<Reply<"/api/v1/standings">, "next"> &
  Partial<Pick<Reply<"/api/v1/standings">, "total">>;

/** The optional fields are those that `form=brief` leaves out. */
export type BriefFinding = Schemas["Finding"];
export type Finding = Required<BriefFinding>;

/** The generator does not read `minItems`: a mark may end after its second item. */
export type Mark = Schemas["Mark"] extends [infer Id, infer Value, ...infer Rest]
  ? [Id, Value, ...Partial<Rest>]
  : never;
export type Group = Omit<Schemas["Group"], "marks"> & { marks: Mark[] };

export type DeviceName = Pick<Standing, "device_id" | "host" | "uid">;
export type Metric = Pick<Result, "metric" | "method" | "unit" | "better"> &
  Partial<Pick<Series, "description">>;
export type Facts = Run["context"];
export type Part = keyof Schemas["Parts"];
