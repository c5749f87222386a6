/** One model's devices, for one metric. */
import type { JSX } from "preact";
import { api } from "../api/client";
import type { List, Standing } from "../api/types";
import { direction } from "../format";
import { Card, Empty, Heading } from "../parts/basics";
import { Filters, type Option, UrlSelect, useFacets, useMetric } from "../parts/filters";
import { DeviceLink, DriverLink } from "../parts/links";
import { Loaded, useLoad } from "../parts/load";
import { MeasureNow } from "../parts/measure-now";
import { type Column, Pager, paging, Table } from "../parts/table";
import { TimeFilter } from "../parts/time-filter";
import { apiFilters, param, type Params } from "../route";
import { Distribution } from "../sections/distribution";
import { STANDING_COLUMNS, StandingsDownload } from "../sections/standings";

const ROWS = 25;

const COLUMNS: Column<Standing>[] = [
  { title: "Device", sort: "host", cell: (row) => <DeviceLink device={row} metric={row.metric} /> },
  { title: "Driver", sort: "driver", cell: (row) => <DriverLink driver={row.driver} /> },
  ...STANDING_COLUMNS,
];
const UNIT: Column<Standing> = {
  title: "Measured as",
  cell: (row) => `${direction(row)}, method ${row.method}`,
};

function Ranking({ filter }: { filter: Params }): JSX.Element {
  const sort = param("sort") || "change";
  const standings = useLoad<List<Standing>>(
    api("standings", { ...filter, sort, ...paging("ranking", ROWS) }),
  );
  const rows = standings.reply?.items ?? [];
  const isMixed = new Set(rows.map((row) => UNIT.cell(row))).size > 1;
  const label: Column<Standing> = {
    title: param("split").replace("label:", ""),
    cell: (row) => row.label || "not given",
  };
  const columns = [...COLUMNS, ...(rows[0]?.label === undefined ? [] : [label]), ...(isMixed ? [UNIT] : [])];
  return (
    <Card
      title="Ranking"
      aside={
        <>
          {rows[0] && !isMixed && <span class="muted">{direction(rows[0])}</span>}
          <StandingsDownload filter={{ ...filter, sort }} />
        </>
      }
    >
      <Loaded from={standings}>
        {(list) => (
          <>
            {rows.length > 0 ? (
              <Table columns={columns} rows={rows} sort={sort} />
            ) : (
              <Empty>There is nothing to rank.</Empty>
            )}
            <Pager name="ranking" limit={ROWS} list={list} />
          </>
        )}
      </Loaded>
    </Card>
  );
}

export function ModelPage(): JSX.Element {
  const facets = useFacets();
  // A link that names only a metric means the model that has most of it.
  const owners = useLoad<List<{ metric: string; model: string }>>(param("model") ? null : api("measures"));
  const owner = owners.reply?.items.find(({ metric }) => metric === param("metric"))?.model;
  const model =
    param("model") || (owners.isBusy || !facets.reply ? null : (owner ?? facets.reply.models[0] ?? ""));
  const { metric, picker, names } = useMetric(model);
  const filter = { ...apiFilters(), model };
  const keys = [...new Set(facets.reply?.labels.map((label) => label.split("=")[0] ?? ""))];
  const splits: Option[] = [
    ["", "Not split"],
    ["driver", "By driver"],
    ["host", "By host"],
    ...keys.map((key): Option => [`label:${key}`, `By ${key}`]),
  ];
  return (
    <>
      <Heading title={model || "Models"}>
        <Filters facets={facets.reply} model={model ?? ""} />
        <TimeFilter isOfPresent />
        {model && <MeasureNow of={filter} />}
      </Heading>
      <Card
        title="Distribution"
        aside={
          <>
            {picker}
            <UrlSelect name="split" label="Split" options={splits} />
          </>
        }
      >
        <Distribution
          filter={{ ...filter, split: param("split") }}
          metric={model === null ? null : metric}
          failure={facets.failure ?? names.failure}
        />
      </Card>
      {model && metric && <Ranking filter={{ ...filter, metric, split: param("split") }} />}
    </>
  );
}
