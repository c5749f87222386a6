import type { JSX } from "preact";

/** What a server with no results shows. */
export function FirstSteps(): JSX.Element {
  const server = new URL(".", location.href).href.replace(/\/$/, "");
  return (
    <section class="card narrow">
      <h1>No results yet</h1>
      <p>On the server, make a token:</p>
      <pre>clfleet-server token create --scope enroll</pre>
      <p>Then on each machine to be measured:</p>
      <pre>{`clfleet-agent enroll --server ${server} --token TOKEN\nclfleet-agent run`}</pre>
    </section>
  );
}
