// Agent, server and analysis together, on a simulated device whose speed the test sets.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { paced, ROUNDTRIP, veteran } from "../support/agent.js";
import { until } from "../support/programs.js";
import { Server } from "../support/server.js";

const SOUND_MS = 40;
const SLOW_MS = 120;

describe("the whole loop", () => {
  const server = new Server();
  before(() => server.start());
  after(() => server.stop());

  const findings = (agent) => server.items(`/api/v1/findings?state=all&host=${agent.name}`);
  const states = async (agent) => (await findings(agent)).map(({ state, kind }) => `${state} ${kind}`).join();

  it("a device turns slow, is suspected, measured again on the server's request, and opens; it recovers and resolves", async (t) => {
    const device = paced(SOUND_MS);
    const agent = await veteran(server, device.env);
    // The daemon's own first run comes while the device is still sound.
    const first = agent.daemon(t, ROUNDTRIP, device.env);
    await until(async () => (await server.items(`/api/v1/runs?host=${agent.name}`)).length === 22);
    await first.stop();
    await server.analysed();
    assert.equal(await states(agent), "");

    device.set(SLOW_MS);
    await agent.measure(ROUNDTRIP, device.env);
    await server.analysed();
    assert.equal(await states(agent), "suspected regression");
    const [{ id }] = await findings(agent);

    agent.daemon(t, ROUNDTRIP, device.env);
    await until(async () => (await states(agent)) === "open regression");
    const requests = () => server.items(`/api/v1/requests?host=${agent.name}`);
    const served = () => until(async () => (await requests()).every(({ state }) => state === "done"));
    await served();
    assert.deepEqual(
      (await requests()).map(({ finding, metrics }) => [finding, metrics]),
      [[id, ["launch.roundtrip"]]],
    );

    device.set(SOUND_MS);
    for (let asked = 0; asked < 4 && (await states(agent)) === "open regression"; asked++) {
      await server.succeed("request", "--host", agent.name);
      await served();
      await server.analysed();
    }
    assert.deepEqual(
      (await findings(agent)).map((finding) => [finding.id, finding.state]),
      [[id, "resolved"]],
    );
  });
});
