/** The frame around a page: signing in, loading and failing. */
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { ApiError, listDevices, listLatest, readAccess, signIn, signOut } from "./api";
import { BandwidthPage } from "./bandwidth/page";
import { type Row, toRows } from "./bandwidth/rows";
import { FirstSteps } from "./first-steps";
import { SignIn } from "./sign-in";

type State =
  | { view: "loading" }
  | { view: "sign-in"; refusal?: string }
  | { view: "failed"; message: string }
  | { view: "fleet"; rows: Row[]; signedIn: boolean };

/** A sign-in link has its token after the #, which no server or proxy sees. It leaves the address at once. */
function takeLinkToken(): string | null {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token !== null) history.replaceState(null, "", location.pathname + location.search);
  return token;
}

async function load(first?: Promise<void>): Promise<State> {
  try {
    await first;
    const access = await readAccess();
    if (!access.may_read) return { view: "sign-in" };
    const [devices, latest] = await Promise.all([listDevices(), listLatest("memory.*")]);
    return { view: "fleet", rows: toRows(devices, latest), signedIn: access.signed_in };
  } catch (error) {
    if (error instanceof ApiError && error.status === 401)
      return { view: "sign-in", refusal: "This server does not know that token." };
    if (error instanceof ApiError && error.status === 403)
      return { view: "sign-in", refusal: "That token is for enrolling hosts. Use a read or admin token." };
    return { view: "failed", message: error instanceof Error ? error.message : String(error) };
  }
}

export function App(): JSX.Element {
  const [state, setState] = useState<State>({ view: "loading" });
  const reload = (first?: Promise<void>): void => void load(first).then(setState);

  useEffect(() => {
    const start = (): void => {
      const token = takeLinkToken();
      reload(token === null ? undefined : signIn(token));
    };
    start();
    addEventListener("hashchange", start);
    return () => removeEventListener("hashchange", start);
  }, []);

  return (
    <>
      <header class="top">
        <a class="brand" href="./">
          <img src="assets/favicon.svg" alt="" width="16" height="16" /> clfleet
        </a>
        {state.view === "fleet" && state.signedIn && (
          <button onClick={() => reload(signOut())}>Sign out</button>
        )}
      </header>
      <main>
        {state.view === "loading" && <p role="status">Loading…</p>}
        {state.view === "sign-in" && (
          <SignIn refusal={state.refusal} onToken={(token) => reload(signIn(token))} />
        )}
        {state.view === "failed" && (
          <section class="card narrow" role="alert">
            <h1>The results cannot be shown</h1>
            <p>The cause: {state.message}.</p>
            <button onClick={() => reload()}>Try again</button>
          </section>
        )}
        {state.view === "fleet" &&
          (state.rows.length > 0 ? <BandwidthPage rows={state.rows} /> : <FirstSteps />)}
      </main>
    </>
  );
}
