/** Signing in, and keeping what is shown fresh. */
import type { JSX } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { api, ApiError, call, messageOf, signIn, signOut } from "./api/client";
import type { Access } from "./api/types";
import { CurrentPage, Frame } from "./frame";
import { SignIn } from "./pages/sign-in";
import { Failure } from "./parts/load";
import { advanceClock, href, navigate, param, useRoute } from "./route";
import { AnalysisTroubles } from "./sections/analysis-troubles";
import { SessionContext } from "./session";

const REFRESH_MS = 60_000;

interface State {
  access?: Access;
  refusal?: string;
  failure?: string;
}

const REFUSALS: Record<number, string> = {
  401: "This server does not know that token.",
  403: "That token is for enrolling hosts. Use a read or admin token.",
};

/** A sign-in link has its token after the #, which no server or proxy sees. It leaves the address at once. */
function takeLinkToken(): string | null {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token !== null) history.replaceState(null, "", location.pathname + location.search);
  return token;
}

async function load(first?: Promise<void>): Promise<State> {
  try {
    const refusal = await first?.then(
      () => undefined,
      (error: unknown) =>
        (error instanceof ApiError && REFUSALS[error.status]) || Promise.reject(error as Error),
    );
    return { access: await call<Access>(api("sign-in")), refusal };
  } catch (error) {
    return { failure: messageOf(error) };
  }
}

export function App(): JSX.Element {
  const [{ access, refusal, failure }, setState] = useState<State>({});
  const [round, setRound] = useState(0);
  useRoute();

  const reload = (first?: Promise<void>): void => void load(first).then(setState);
  const refresh = (): void => {
    advanceClock();
    setRound((last) => last + 1);
    // A failure shows in the page's own parts; it must not take a half-typed note away.
    void load().then((state) => setState((last) => (state.access || !last.access ? state : last)));
  };
  const submit = (token: string): void =>
    reload(signIn(token).then(() => (param("view") === "sign-in" ? navigate(href("")) : undefined)));

  useEffect(() => {
    const start = (): void => {
      const token = takeLinkToken();
      reload(token === null ? undefined : signIn(token));
    };
    const refreshIfSeen = (): void => (document.hidden ? undefined : refresh());
    const timer = setInterval(refreshIfSeen, REFRESH_MS);
    start();
    addEventListener("hashchange", start);
    addEventListener("visibilitychange", refreshIfSeen);
    return () => {
      clearInterval(timer);
      removeEventListener("hashchange", start);
      removeEventListener("visibilitychange", refreshIfSeen);
    };
  }, []);

  const session = useMemo(
    () => ({ mayAdmin: access?.may_admin ?? false, round, refresh }),
    [access?.may_admin, round],
  );
  const asksForToken = access && (!access.may_read || refusal !== undefined || param("view") === "sign-in");
  return (
    <SessionContext.Provider value={session}>
      <Frame access={access} onSignOut={() => reload(signOut())}>
        {failure !== undefined && <Failure message={failure} />}
        {!access && failure === undefined && (
          <p role="status" aria-busy="true">
            Loading…
          </p>
        )}
        {access && !asksForToken && <AnalysisTroubles />}
        {asksForToken ? <SignIn refusal={refusal} onToken={submit} /> : access && <CurrentPage />}
      </Frame>
    </SessionContext.Provider>
  );
}
