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
  children: ComponentChildren;
}

/** A button for one of an admin's choices. Others do not see it. */
export function Action({ path, body, hint, isPrimary, then, children }: Props): JSX.Element | null {
  const { mayAdmin, refresh } = useSession();
  const [state, setState] = useState<{ isBusy?: boolean; failure?: string }>({});
  const act = async (): Promise<void> => {
    setState({ isBusy: true });
    try {
      await choose(path, body);
      setState({});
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
      {state.failure && (
        <span class="fault" role="alert">
          Not done: {state.failure}.
        </span>
      )}
    </>
  );
}
