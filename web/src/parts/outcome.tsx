/** The bar that says what has come of the last choice, and offers to undo it. It lies over the page, so it moves nothing. */
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { messageOf } from "../api/client";
import { type Outcome, useSession } from "../session";
import { Button } from "./button";
import { holdPointer } from "./pointer-guard";

export function OutcomeBar({ outcome }: { outcome: Outcome | undefined }): JSX.Element | null {
  const { tell, refresh } = useSession();
  const [isBusy, setBusy] = useState(false);
  if (!outcome) return null;
  const { text, hasFailed, undo } = outcome;
  const takeBack = async (): Promise<void> => {
    setBusy(true);
    try {
      await holdPointer(undo?.() ?? Promise.resolve());
      tell({ text: "That is undone." });
    } catch (error) {
      tell({ text: `Not undone: ${messageOf(error)}.`, hasFailed: true, undo });
    }
    setBusy(false);
    refresh();
  };
  return (
    <div class={hasFailed ? "outcome failed" : "outcome"}>
      <p role={hasFailed ? "alert" : "status"}>{text}</p>
      <Button isOff={isBusy || !undo} onPress={() => void takeBack()}>
        Undo
      </Button>
      <button class="quiet" aria-label="Close" onClick={() => tell(undefined)}>
        ×
      </button>
    </div>
  );
}
