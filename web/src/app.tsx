/** Signing in, and keeping what is shown fresh. */
import type { JSX } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { useAccess } from "./access";
import { CurrentPage, Frame } from "./frame";
import { SignIn } from "./pages/sign-in";
import { Failure } from "./parts/load";
import { OutcomeBar } from "./parts/outcome";
import { advanceClock, amended, param, replace, useRoute } from "./route";
import { AnalysisTroubles } from "./sections/analysis-troubles";
import { type Outcome, SessionContext } from "./session";

const REFRESH_MS = 60_000;

export function App(): JSX.Element {
  const [outcome, tell] = useState<Outcome>();
  const { access, refusal, failure, check, enter, leave } = useAccess((text) =>
    tell({ text, hasFailed: true }),
  );
  const [round, setRound] = useState(0);
  useRoute();

  const refresh = (): void => {
    advanceClock();
    setRound((last) => last + 1);
    if (!access) void check();
  };
  const isShut = access?.may_read === false;
  useEffect(() => {
    // Behind the form nothing polls. A tab that comes back into view asks once, since another may have signed in.
    const poll = (): void => {
      if (!document.hidden) void check().then((mayRead) => mayRead && refresh());
    };
    const timer = isShut ? undefined : setInterval(poll, REFRESH_MS);
    addEventListener("visibilitychange", poll);
    return () => {
      clearInterval(timer);
      removeEventListener("visibilitychange", poll);
    };
  }, [isShut]);

  const session = useMemo(
    () => ({
      mayOperate: access?.may_operate ?? false,
      mayAdmin: access?.may_admin ?? false,
      round,
      refresh,
      tell,
    }),
    [access?.may_operate, access?.may_admin, !access, round],
  );
  const isAsked = param("view") === "sign-in" || param("sign_in") !== "";
  const asksForToken = access && (isShut || isAsked);
  const back = amended({ sign_in: null, view: param("view") === "sign-in" ? null : param("view") });
  const submit = (token: string): void => void enter(token).then((isIn) => isIn && isAsked && replace(back));
  return (
    <SessionContext.Provider value={session}>
      <Frame access={access} onSignOut={leave}>
        {failure !== undefined && <Failure message={failure} />}
        {!access && failure === undefined && (
          <p role="status" aria-busy="true">
            Loading…
          </p>
        )}
        {access && !asksForToken && <AnalysisTroubles />}
        {asksForToken ? <SignIn refusal={refusal} onToken={submit} /> : access && <CurrentPage />}
      </Frame>
      {!isShut && <OutcomeBar outcome={outcome} />}
    </SessionContext.Provider>
  );
}
