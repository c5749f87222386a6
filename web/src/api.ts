/** The server's JSON API; see docs/api.md. Paths are relative, so a proxy may add a prefix. */

export interface Device {
  id: number;
  host: string;
  labels: Record<string, string>;
  uid: string;
  platform: string;
  model: string;
  driver: string;
  last_run_at: string;
}

export interface Latest {
  device_id: number;
  metric: string;
  method: number;
  unit: string;
  driver: string;
  description: string | null;
  time: string;
  status: string;
  value: number | null;
  low: number | null;
  high: number | null;
  reason: string | null;
}

interface Page<Item> {
  items: Item[];
  next: string | null;
}

export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export const MEASUREMENTS_CSV = "api/v1/measurements.csv";
const SIGN_IN = "api/v1/sign-in";
const PAGE_LIMIT = "10000";

async function call<Reply>(path: string, options?: RequestInit): Promise<Reply> {
  const response = await fetch(path, options).catch(() => {
    throw new ApiError(0, "the server cannot be reached");
  });
  if (response.ok) return (await response.json()) as Reply;
  const body = (await response.json().catch(() => null)) as { error?: { message: string } } | null;
  throw new ApiError(response.status, body?.error?.message ?? `the server answered ${response.status}`);
}

async function listAll<Item>(path: string, filter: Record<string, string>): Promise<Item[]> {
  let items: Item[] = [];
  let cursor: string | null = null;
  do {
    const query: URLSearchParams = new URLSearchParams({
      ...filter,
      limit: PAGE_LIMIT,
      ...(cursor && { cursor }),
    });
    const page: Page<Item> = await call(`${path}?${query.toString()}`);
    items = items.concat(page.items);
    cursor = page.next;
  } while (cursor);
  return items;
}

export function listDevices(): Promise<Device[]> {
  return listAll("api/v1/devices", {});
}

export function listLatest(metric: string): Promise<Latest[]> {
  return listAll("api/v1/latest", { metric });
}

export function readAccess(): Promise<{ may_read: boolean; signed_in: boolean }> {
  return call(SIGN_IN);
}

export async function signIn(token: string): Promise<void> {
  // A header cannot carry anything else, and no token holds anything else.
  if (!/^[!-~]+$/.test(token)) throw new ApiError(401, "that is not a token");
  await call(SIGN_IN, { method: "POST", headers: { Authorization: `Bearer ${token}` } });
}

export async function signOut(): Promise<void> {
  await call(SIGN_IN, { method: "DELETE" });
}
