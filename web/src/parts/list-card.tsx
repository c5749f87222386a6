/** A card with one of the API's lists as a table. */
import type { ComponentChildren, JSX } from "preact";
import { useRef } from "preact/hooks";
import { api } from "../api/client";
import type { List } from "../api/types";
import type { Params } from "../route";
import { Card, Empty } from "./basics";
import { Loaded, useLoad } from "./load";
import { type Column, Pager, paging, Table } from "./table";

const ROWS = 25;

/** `isGone` if the list no longer has it. */
export type Kept<Item> = Item & { isGone: boolean };

/** Until `url` changes, a row keeps its place, also after a choice has taken it off the list. New ones come first. */
function useSteadyRows<Item>(
  url: string,
  items: Item[] | undefined,
  keyOf: (item: Item) => string | number,
): Kept<Item>[] {
  const shown = useRef({ url, rows: [] as Kept<Item>[] });
  if (!items) return shown.current.rows;
  const before = shown.current.url === url ? shown.current.rows : [];
  const now = new Map(items.map((item) => [keyOf(item), { ...item, isGone: false }]));
  const known = new Set(before.map(keyOf));
  const rows = [
    ...[...now.values()].filter((row) => !known.has(keyOf(row))),
    ...before.map((row) => now.get(keyOf(row)) ?? { ...row, isGone: true }),
  ];
  shown.current = { url, rows };
  return rows;
}

interface Props<Item> {
  title: string;
  path: string;
  filter?: Params;
  limit?: number;
  columns: Column<Kept<Item>>[];
  /** Only for a list whose rows have controls. They then stay where they are. */
  keyOf?: (item: Item) => string | number;
  /** Without it, an empty list takes no room. */
  empty?: string;
  aside?: ComponentChildren;
  /** Above the table. */
  children?: ComponentChildren;
}

export function ListCard<Item>({
  title,
  path,
  filter,
  limit = ROWS,
  columns,
  keyOf,
  empty,
  aside,
  children,
}: Props<Item>): JSX.Element | null {
  const url = api(path, { ...filter, ...paging(path, limit) });
  const list = useLoad<List<Item>>(url);
  const items = list.reply?.items;
  const steady = useSteadyRows(url, keyOf && !list.isBusy ? items : undefined, keyOf ?? String);
  const rows = keyOf ? steady : (items ?? []).map((item) => ({ ...item, isGone: false }));
  if (empty === undefined && list.failure === undefined && rows.length === 0) return null;
  return (
    <Card title={title} aside={aside}>
      {children}
      <Loaded from={list}>
        {(page) => (
          <>
            {rows.length > 0 ? <Table columns={columns} rows={rows} keyOf={keyOf} /> : <Empty>{empty}</Empty>}
            <Pager name={path} limit={limit} list={page} />
          </>
        )}
      </Loaded>
    </Card>
  );
}
