/** Calls to the API. Paths are relative, so a proxy may add a prefix. */
import { type Params, toQuery } from "../route";
import type { List } from "./types";

const PAGE_LIMIT = 10_000;
/** Of one comparison. */
export const MOST_SIDES = 6;

export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export function api(path: string, params: Params = {}): string {
  return `api/v1/${path}${toQuery(params)}`;
}

/** An event on the window: the server has refused a request, because the sign-in has ended. */
export const REFUSED = "clfleet-refused";

let callsUnderWay = 0;

function countCall(change: number): void {
  callsUnderWay += change;
  document.getElementById("main")?.setAttribute("aria-busy", String(callsUnderWay > 0));
}

export async function call<Reply>(url: string, options?: RequestInit): Promise<Reply> {
  countCall(1);
  try {
    const response = await fetch(url, options).catch(() => {
      throw new ApiError(0, "the server cannot be reached");
    });
    if (response.ok) return (await response.json()) as Reply;
    if (response.status === 401 && url !== api("sign-in")) dispatchEvent(new Event(REFUSED));
    const body = (await response.json().catch(() => null)) as { error?: { message: string } } | null;
    const plain = [401, 403].includes(response.status)
      ? "a proxy has refused it; reload the page to sign in there again"
      : `the server answered ${response.status}`;
    throw new ApiError(response.status, body?.error?.message ?? plain);
  } finally {
    countCall(-1);
  }
}

export async function listAll<Item>(path: string, params: Params): Promise<Item[]> {
  let items: Item[] = [];
  let cursor: string | null = null;
  do {
    const page: List<Item> = await call(api(path, { ...params, limit: PAGE_LIMIT, cursor }));
    items = items.concat(page.items);
    cursor = page.next;
  } while (cursor);
  return items;
}

/** One of an admin's choices. */
export function choose<Reply>(path: string, body: object = {}): Promise<Reply> {
  return call(api(path), { method: "POST", headers: { "Clfleet-Intent": "1" }, body: JSON.stringify(body) });
}

export async function signIn(token: string): Promise<void> {
  // A header cannot carry anything else, and no token holds anything else.
  if (!/^[!-~]+$/.test(token)) throw new ApiError(401, "this server does not know the token");
  await call(api("sign-in"), { method: "POST", headers: { Authorization: `Bearer ${token}` } });
}

export async function signOut(): Promise<void> {
  await call(api("sign-in"), { method: "DELETE" });
}
