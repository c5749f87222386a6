import type { JSX } from "preact";
import { formatCount } from "../format";
import { useTitle } from "../session";

/** What a server with no results shows. */
export function FirstSteps({ enrolled }: { enrolled: number }): JSX.Element {
  useTitle("No results yet");
  const server = new URL(".", location.href).href.replace(/\/$/, "");
  return (
    <section class="card narrow">
      <h1>No results yet</h1>
      {enrolled > 0 && <p>Waiting for the first run of {formatCount(enrolled, "enrolled host")}.</p>}
      <p>On the server, make a token:</p>
      <pre>clfleet-server token create --scope enroll</pre>
      <p>Then on each machine to be measured:</p>
      <pre>{`clfleet-agent enroll --server ${server} --token TOKEN\nclfleet-agent daemon   # or, for one run: clfleet-agent run`}</pre>
      <p>Or start with the history that you have:</p>
      <pre>clfleet-server import history.csv clpeak-node01.xml</pre>
    </section>
  );
}
