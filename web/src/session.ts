/** What every page shares. */
import { createContext } from "preact";
import { useContext, useEffect } from "preact/hooks";

export interface Session {
  mayAdmin: boolean;
  /** Rises whenever what is shown should be fetched again. */
  round: number;
  refresh: () => void;
}

export const SessionContext = createContext<Session>({ mayAdmin: false, round: 0, refresh: () => undefined });

export const useSession = (): Session => useContext(SessionContext);

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · clfleet`;
  }, [title]);
}
