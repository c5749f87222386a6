import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { choose, messageOf } from "../api/client";
import { navigate } from "../route";
import { useSession } from "../session";

interface Props {
  path: string;
  body?: object;
  hint: string;
  isPrimary?: boolean;
  /** Where to go once it is done. */
  then?: string;
  /** What to say of the reply, where the page would not show that anything happened. */
  describe?: (reply: unknown) => string;
  children: ComponentChildren;
}

/** A button for one of an admin's choices. Others do not see it. */
export function Action({ path, body, hint, isPrimary, then, describe, children }: Props): JSX.Element | null {
  const { mayAdmin, refresh } = useSession();
  const [state, setState] = useState<{ isBusy?: boolean; failure?: string; outcome?: string }>({});
  const act = async (): Promise<void> => {
    setState({ isBusy: true });
    try {
      const reply = await choose(path, body);
      setState({ outcome: describe?.(reply) });
      if (then) navigate(then);
      else refresh();
    } catch (error) {
      setState({ failure: messageOf(error) });
    }
  };
  if (!mayAdmin) return null;
  return (
    <>
      <button
        class={isPrimary ? "primary" : undefined}
        title={hint}
        disabled={state.isBusy}
        onClick={() => void act()}
      >
        {children}
      </button>
      {state.outcome && (
        <span class="muted" role="status">
          {state.outcome}
        </span>
      )}
      {state.failure && (
        <span class="fault" role="alert">
          Not done: {state.failure}.
        </span>
      )}
    </>
  );
}
