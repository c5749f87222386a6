/** The controls for an admin's choices. What comes of one shows in the bar at the bottom, so that nothing moves. */
import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { choose, messageOf } from "../api/client";
import { navigate } from "../route";
import { useSession } from "../session";
import { Button } from "./button";
import type { Ways } from "./left-out";
import { holdPointer } from "./pointer-guard";

export type Post = [path: string, body?: object];

export interface Choice<Reply> {
  post: Post;
  done: string | ((reply: Reply) => string);
  /** What takes it back; null if nothing does. */
  undo: Post | null | ((reply: Reply) => Post | null);
  /** Where to go once it is done. Undo comes back. */
  then?: string;
  /** Asked first, where there is no way back. */
  warning?: string;
}

/** The choice is made within the attempt, so that it may throw at a mistake in a form. Gives whether it was done. */
function useChoosing<Reply>(): [isBusy: boolean, act: (make: () => Choice<Reply>) => Promise<boolean>] {
  const { refresh, tell } = useSession();
  const [isBusy, setBusy] = useState(false);
  const act = async (make: () => Choice<Reply>): Promise<boolean> => {
    try {
      const { post, done, undo, then, warning } = make();
      if (warning && !confirm(warning)) return false;
      setBusy(true);
      const here = `./${location.search}`;
      const reply = await holdPointer(choose<Reply>(...post));
      const opposite = typeof undo === "function" ? undo(reply) : undo;
      tell({
        text: typeof done === "string" ? done : done(reply),
        undo: opposite ? () => choose(...opposite).then(() => then && navigate(here)) : undefined,
      });
      if (then) navigate(then);
      else refresh();
      return true;
    } catch (error) {
      tell({ text: `Not done: ${messageOf(error)}.`, hasFailed: true });
      return false;
    } finally {
      setBusy(false);
    }
  };
  return [isBusy, act];
}

interface Props<Reply> extends Choice<Reply> {
  hint: string;
  /** It does not apply now. It keeps its place all the same. */
  isOff?: boolean;
  look?: string;
  onDone?: () => void;
  children: ComponentChildren;
}

/** Only an operator or an admin sees it. */
export function Action<Reply>({
  hint,
  isOff,
  look,
  onDone,
  children,
  ...choice
}: Props<Reply>): JSX.Element | null {
  const [isBusy, act] = useChoosing<Reply>();
  if (!useSession().mayOperate) return null;
  return (
    <Button
      class={look}
      title={hint}
      isOff={isBusy || isOff}
      onPress={() => void act(() => choice).then((isDone) => isDone && onDone?.())}
    >
      {children}
    </Button>
  );
}

interface ToggleProps {
  ways: Ways;
  names: [out: string, back: string];
  isOut: boolean;
}

/** Two buttons, of which one applies. A single one that changed its meaning would undo itself at a second click. */
export const Toggle = ({ ways, names, isOut }: ToggleProps): JSX.Element => (
  <>
    <Action {...ways.out} isOff={isOut}>
      {names[0]}
    </Action>
    <Action {...ways.back} isOff={!isOut}>
      {names[1]}
    </Action>
  </>
);

interface FormProps<Reply> {
  button: string;
  /** `field` gives what has been typed under a name, trimmed. */
  choice: (field: (name: string) => string) => Choice<Reply>;
  children: ComponentChildren;
}

export function ActionForm<Reply>({ button, choice, children }: FormProps<Reply>): JSX.Element {
  const [isBusy, act] = useChoosing<Reply>();
  const submit = (event: SubmitEvent): void => {
    const form = event.currentTarget as HTMLFormElement;
    const typed = new FormData(form);
    event.preventDefault();
    void act(() => choice((name) => ((typed.get(name) as string | null) ?? "").trim())).then(
      (isDone) => isDone && form.reset(),
    );
  };
  return (
    <form class="fields" aria-label={button} onSubmit={submit}>
      {children}
      <Button type="submit" class="primary" isOff={isBusy}>
        {button}
      </Button>
    </form>
  );
}

export const Field = ({ label, children }: { label: string; children: ComponentChildren }): JSX.Element => (
  <label>
    <small>{label}</small>
    {children}
  </label>
);
