/** What this browser may do, kept up to date. */
import { useEffect, useRef, useState } from "preact/hooks";
import { api, ApiError, call, messageOf, REFUSED, signIn, signOut } from "./api/client";
import type { Access } from "./api/types";

interface State {
  access?: Access;
  /** Why the last token was not taken, or that the sign-in has ended. */
  refusal?: string;
  failure?: string;
}

export interface Door extends State {
  /** Gives whether the pages may be fetched. A failure to find out is theirs to show. */
  check: () => Promise<boolean>;
  /** Gives whether the token was taken. */
  enter: (token: string) => Promise<boolean>;
  leave: () => void;
}

/** A sign-in link has its token after the #, which no server or proxy sees. It leaves the address at once. */
function takeLinkToken(): string | null {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token !== null) history.replaceState(history.state, "", location.pathname + location.search);
  return token;
}

function refusalOf(error: unknown): string {
  if (error instanceof ApiError && error.status === 403)
    return "That token is for enrolling hosts. Use a read, operator or admin token.";
  return `Not signed in: ${messageOf(error).replace("Authorization: ", "")}.`;
}

/** `warn` is told what goes wrong while the pages can still be shown. */
export function useAccess(warn: (text: string) => void): Door {
  const [state, setState] = useState<State>({});
  const checking = useRef<Promise<boolean> | null>(null);

  const load = async (
    refusalFor: (access: Access, last: State) => string | undefined,
  ): Promise<Access | undefined> => {
    try {
      const access = await call<Access>(api("sign-in"));
      setState((last) => ({ access, refusal: refusalFor(access, last) }));
      return access;
    } catch (error) {
      // It must not take a half-typed note away.
      setState((last) => (last.access ? last : { failure: messageOf(error) }));
      return undefined;
    }
  };
  const check = (): Promise<boolean> =>
    (checking.current ??= load((now, last) =>
      last.access?.signed_in && !now.signed_in ? "Your sign-in has ended. Sign in again." : last.refusal,
    ).then((access) => {
      checking.current = null;
      return access?.may_read ?? true;
    }));
  const enter = async (token: string, isLink = false): Promise<boolean> => {
    const refusal = await signIn(token).then(() => undefined, refusalOf);
    const access = await load(({ may_read }) => (isLink && may_read ? undefined : refusal));
    if (isLink && refusal && access?.may_read)
      warn(
        access.signed_in
          ? "That sign-in link is no longer good. You are still signed in as before."
          : refusal,
      );
    return refusal === undefined;
  };

  useEffect(() => {
    const start = (): void => {
      const token = takeLinkToken();
      void (token === null ? check() : enter(token, true));
    };
    start();
    addEventListener("hashchange", start);
    addEventListener(REFUSED, start);
    return () => {
      removeEventListener("hashchange", start);
      removeEventListener(REFUSED, start);
    };
  }, []);

  const leave = (): void =>
    void signOut().then(
      () => load(() => undefined),
      (error: unknown) => warn(`Not signed out: ${messageOf(error)}.`),
    );
  return { ...state, check, enter, leave };
}
