/** Above every page: why what it shows may be out of date. */
import type { JSX } from "preact";
import { api } from "../api/client";
import type { AnalysisTrouble, List } from "../api/types";
import { useLoad } from "../parts/load";

const MOST = 3;

export function AnalysisTroubles(): JSX.Element | null {
  const { reply } = useLoad<List<AnalysisTrouble>>(api("analysis-troubles", { limit: MOST }));
  if (!reply?.items.length) return null;
  return (
    <div class="failure stale" role="alert">
      {reply.items.map(({ code, subject, message, next_step }) => (
        <p key={`${code} ${subject}`}>
          <strong>{message}</strong> {next_step}
        </p>
      ))}
      {reply.next !== null && <a href={api("analysis-troubles")}>There are more.</a>}
    </div>
  );
}
