/** What every page shares. */
import { createContext } from "preact";
import { useContext, useEffect } from "preact/hooks";

/** What has come of the last choice. */
export interface Outcome {
  text: string;
  hasFailed?: boolean;
  undo?: () => Promise<unknown>;
}

export interface Session {
  mayOperate: boolean;
  mayAdmin: boolean;
  /** Rises whenever what is shown should be fetched again. */
  round: number;
  refresh: () => void;
  tell: (outcome: Outcome | undefined) => void;
}

const nothing = (): void => undefined;

export const SessionContext = createContext<Session>({
  mayOperate: false,
  mayAdmin: false,
  round: 0,
  refresh: nothing,
  tell: nothing,
});

export const useSession = (): Session => useContext(SessionContext);

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · clfleet`;
  }, [title]);
}
