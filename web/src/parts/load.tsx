/** Fetching, and what stands in for a reply while it is awaited or when it fails. */
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { call, messageOf } from "../api/client";
import { useSession } from "../session";

export interface Loading<Reply> {
  /** While `isBusy`, that of the last URL. */
  reply?: Reply;
  failure?: string;
  isBusy: boolean;
}

/** With no URL it waits. */
export function useLoad<Reply>(url: string | null): Loading<Reply> {
  const { round } = useSession();
  const [state, setState] = useState<{ url?: string; reply?: Reply; failure?: string }>({});
  useLayoutEffect(() => {
    if (url === null) return;
    let isWanted = true;
    void call<Reply>(url)
      .then(
        (reply) => ({ url, reply }),
        (error: unknown) => ({ url, failure: messageOf(error) }),
      )
      .then((next) => isWanted && setState(next));
    return () => (isWanted = false);
  }, [url, round]);
  const isBusy = state.url !== url;
  return { reply: state.reply, failure: isBusy ? undefined : state.failure, isBusy };
}

export function Failure({ message }: { message: string }): JSX.Element {
  const { refresh } = useSession();
  return (
    <p class="failure" role="alert">
      <span>This cannot be shown: {message}.</span>
      <button onClick={refresh}>Try again</button>
    </p>
  );
}

interface Props<Reply> {
  from: Loading<Reply>;
  children: (reply: Reply) => ComponentChildren;
}

export function Loaded<Reply>({ from, children }: Props<Reply>): JSX.Element {
  if (from.failure !== undefined) return <Failure message={from.failure} />;
  return (
    <div class="loaded" aria-busy={from.isBusy}>
      {from.reply === undefined ? (
        <p class="empty" role="status">
          Loading…
        </p>
      ) : (
        children(from.reply)
      )}
    </div>
  );
}
