// A card that goes to another host, and whether its fault goes along.
import assert from "node:assert/strict";
import { after, before, it } from "node:test";
import { dayTime } from "../support/fleet.js";
import { cardUid, importSwap, SWAP_DAY } from "../support/moves.js";
import { failedResult, Server, simulatedResult } from "../support/server.js";

const server = new Server();
before(() => server.start());
after(() => server.stop());

/** Of the card that left the host, and of the one that came. */
async function verdicts(host) {
  const moves = await server.items(`/api/v1/moves?host=${host}`);
  return [
    moves.find(({ from }) => from.host === host)?.verdict,
    moves.find(({ to }) => to.host === host)?.verdict,
  ];
}

for (const [bySerial, identity] of [
  [false, "its UUID"],
  [true, "its serial number"],
])
  it(`a card that is known by ${identity} tells a bad card from a bad slot`, async () => {
    for (const [name, speed, expected, days] of [
      ["a", (card) => (card ? 1 : 0.8), ["card", "none"]],
      ["b", (card, host, day) => (card || day < 9 ? 1 : 0.97), ["card", "none"]],
      ["c", (card, host) => (host ? 1 : 0.8), ["slot", "new"]],
      ["d", (card, host, day) => (host || day < 9 ? 1 : 0.8), ["slot", "new"]],
      ["e", (card, host, day) => (card || day < 9 || day >= SWAP_DAY ? 1 : 0.8), ["left", "none"]],
      ["f", (card, host) => (card && host ? 1 : 0.8), ["both", "new"]],
      ["g", () => 1, ["none", "none"]],
      ["h", (card, host) => (host ? 1 : 0.8), ["unknown"], SWAP_DAY + 2],
    ]) {
      const model = `${name}${Number(bySerial)}`;
      await importSwap(server, model, { bySerial, days }, speed);
      assert.deepEqual((await verdicts(`${model}-0`)).slice(0, expected.length), expected, model);
    }
  });

it("a good card is not blamed for the finding that the card before it left in its slot", async () => {
  await importSwap(server, "i", { bySerial: true, days: SWAP_DAY + 1 }, (card, host, day) =>
    card || day < 9 ? 1 : 0.8,
  );
  assert.deepEqual(await verdicts("i-0"), ["unknown", "none"]);
  assert.equal((await server.items("/api/v1/findings?host=i-0&state=open")).length, 1);
});

it("a moved card's history has what it read before, and its verdict outlasts the retirement of its old place", async () => {
  await importSwap(server, "H", {}, (card) => (card ? 1 : 0.8));
  await server.succeed("retire", "--host", "H-0", "--device", cardUid("H", 0));
  const [{ id }] = await server.items(`/api/v1/devices?host=H-1&device=${cardUid("H", 0)}`);
  const lines = async (query) =>
    (await server.read(`/api/v1/history?device_id=${id}&metric=memory.read${query}`)).json.series.map(
      ({ host, points }) => [host, points.length],
    );
  assert.deepEqual(await lines("&follow=card"), [
    ["H-1", 7],
    ["H-0", SWAP_DAY],
  ]);
  assert.deepEqual(await lines(`&follow=card&from=${dayTime(10)}`), [
    ["H-1", 7],
    ["H-0", 5],
  ]);
  assert.deepEqual(await lines(""), [["H-1", 7]]);
  assert.match(
    await server.succeed("moves", "--host", "H-1"),
    /card +The fault that it had in H-0 moved with it to H-1, so the card is at fault/,
  );
});

it("wrong results and a narrow link are traced too, and a host under a new name is not taken for a move", async () => {
  const report = async (host, uid, days, more) => {
    for (const day of days)
      await host.report({ started_at: dayTime(day), device: { uid, model: "W" }, ...more });
  };
  const link = (width) => ({ health: { pcie_width: width, pcie_max_width: 16 } });
  const [a, b, c, d] = await Promise.all(["a", "b", "c", "d"].map((name) => server.newHost(`W-${name}`)));
  await report(a, cardUid("W", 0), [1, 2, 3], { results: [failedResult()] });
  await report(b, cardUid("W", 0), [4], { results: [failedResult()] });
  await report(c, cardUid("W", 1), [1, 2, 3], link(8));
  await report(d, cardUid("W", 1), [4, 5, 6], { results: [simulatedResult()] });
  await server.analysed();
  assert.match((await server.items("/api/v1/moves?host=W-b"))[0].message, /If those are two machines/);
  assert.deepEqual(await verdicts("W-c"), ["unknown", undefined]); // runs without readings show nothing of a link
  await report(a, "cpu", [5], {});
  await report(d, cardUid("W", 1), [7, 8, 9], link(16));
  await server.analysed();
  assert.match((await server.items("/api/v1/moves?host=W-b"))[0].message, /so the card is at fault/);
  assert.deepEqual(await verdicts("W-c"), ["left", undefined]);
});

it("an identity that two hosts share, or that is only a slot's, makes no move", async () => {
  const hosts = await Promise.all([0, 1].map((i) => server.newHost(`S-${i}`)));
  for (const [i, host] of hosts.entries()) {
    for (const day of [0, 1, 2])
      await host.report({ started_at: dayTime(day + i / 2), device: { uid: cardUid("S", 0) } });
    await host.report({ started_at: dayTime(0), device: { uid: cardUid("S", 1) } });
    await host.report({ started_at: dayTime(i), device: { uid: "gpu0" }, health: { serial: "0000000000" } });
  }
  await server.analysed();
  assert.deepEqual(await server.items("/api/v1/moves?host=S-1"), []);
});
