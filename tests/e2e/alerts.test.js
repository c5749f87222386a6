import assert from "node:assert/strict";
import { after, before, it } from "node:test";
import { importRows, saved, slowFrom } from "../support/history.js";
import { assertFits } from "../support/openapi.js";
import { assertExit, run, SERVER, until } from "../support/programs.js";
import { webhookReceiver } from "../support/relay.js";
import { Server, started } from "../support/server.js";

const owner = new Server();
before(() => owner.start());
after(() => owner.stop());

const events = (receiver) =>
  receiver.taken().flatMap(({ alerts }) => alerts.map(({ event, finding }) => `${event} ${finding.state}`));

it("a finding is told once when it opens and once when it resolves, and not while it is only suspected", async (t) => {
  const [plain, slack] = [await webhookReceiver(t), await webhookReceiver(t)];
  const args = [
    "--webhook",
    plain.url,
    "--slack-webhook-file",
    saved(slack.url),
    "--public-url",
    "https://fleet.example.org/x",
  ];
  const server = await started(t, await owner.newDatabase(), args);
  await importRows(server, slowFrom("M", 25, 30, 26));
  assert.equal((await server.items("/api/v1/findings"))[0].state, "suspected");
  await server.alerted();
  assert.deepEqual(plain.tries, []);

  await importRows(server, slowFrom("M", 25, 30, 29));
  await importRows(server, slowFrom("M", 25, 30, 31));
  const [{ id, title }] = await server.items("/api/v1/findings");
  await server.admin(`/api/v1/findings/${id}/acknowledge`);
  await server.succeed("analyse");
  await server.alerted();
  await server.stop();
  await importRows(server, slowFrom("M", 25, 30, 38));
  await (await server.start(args)).alerted();

  assert.deepEqual(events(plain), ["opened open", "resolved resolved"]);
  for (const message of plain.taken()) assertFits(message, "components", "schemas", "AlertMessage");
  const [{ url, finding }] = plain.taken()[0].alerts;
  assert.deepEqual(
    [url, finding.id, finding.first_hosts],
    [`https://fleet.example.org/x/?view=finding&id=${id}`, id, ["M-0"]],
  );
  const [opened, resolved] = slack.taken().map(({ text }) => text);
  assert.match(
    opened,
    /^Opened: M-0.* <https:\/\/fleet.example.org\/x\/\?view=finding&amp;id=\w+\|\w+>\nEvidence: .*\nLikely cause: .*\nNext step: /,
  );
  assert.ok(resolved.startsWith(`Resolved: ${title.slice(0, 8)}`), resolved);
});

it("a finding that is accepted, or whose device is retired, is closed under its own name", async (t) => {
  const receiver = await webhookReceiver(t);
  const server = await started(t, await owner.newDatabase(), ["--webhook", receiver.url]);
  await importRows(server, [...slowFrom("A", 20), ...slowFrom("B", 20)]);
  await server.admin(`/api/v1/findings/${(await server.items("/api/v1/findings?model=A"))[0].id}/accept`);
  await server.succeed("retire", "--host", "B-0");
  await server.alerted();
  assert.deepEqual(events(receiver), [
    "opened open",
    "opened open",
    "resolved accepted",
    "resolved withdrawn",
  ]);
});

it("a message that is refused is sent again unchanged, holds up no other webhook, and its URL stays out of the log", async (t) => {
  let isDown = true;
  const flaky = await webhookReceiver(t, (number) =>
    number === 0 ? [302, { Location: "/elsewhere" }] : isDown ? [500] : [200],
  );
  const sound = await webhookReceiver(t);
  const server = await started(t, await owner.newDatabase(), [
    "--webhook",
    flaky.url,
    "--webhook",
    sound.url,
    "--verbose",
  ]);
  await importRows(server, slowFrom("M", 20));
  await until(() => flaky.tries.length >= 2 && sound.tries.length === 1);
  assert.match((await server.read("/metrics")).text, /^clfleet_alerts_waiting 1$/m);
  isDown = false;
  await server.alerted();
  assert.deepEqual(events(flaky), ["opened open"]);
  assert.equal(
    new Set(flaky.tries.map(({ headers, body }) => headers["idempotency-key"] + JSON.stringify(body))).size,
    1,
  );
  assert.match(server.process.stderr, /the webhook at 127.0.0.1 answered 500; trying again in 2 s/);
  assert.doesNotMatch(server.process.stderr, /SECRET-PATH/);
});

it("an alert that is noted while a sender is looking for one is not lost", async (t) => {
  const receiver = await webhookReceiver(t);
  const server = await started(t, await owner.newDatabase(), ["--webhook", receiver.url]);
  await server.sql(`
    ALTER FUNCTION lease_message RENAME TO lease_at_once;
    CREATE FUNCTION lease_message(bytea, interval) RETURNS SETOF webhooks LANGUAGE plpgsql AS $$
    BEGIN
      FOR i IN 1..100 LOOP EXIT WHEN EXISTS (SELECT FROM alerts); PERFORM pg_sleep(0.05); END LOOP;
      RETURN QUERY SELECT * FROM lease_at_once($1, $2);
    END $$`);
  await until(
    async () =>
      (await server.sql("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'")) !== "0",
  );
  await importRows(server, slowFrom("M", 20));
  await server.alerted();
  assert.deepEqual(events(receiver), ["opened open"]);
});

it("a storm is one digest, and what follows it waits for the next minute", async (t) => {
  const [plain, chat] = [await webhookReceiver(t), await webhookReceiver(t)];
  const server = await started(t, await owner.newDatabase(), [
    "--webhook",
    plain.url,
    "--mattermost-webhook",
    chat.url,
  ]);
  await importRows(server, Array.from({ length: 12 }, (_, i) => slowFrom(`M${i}`, 20)).flat());
  await server.alerted();
  assert.deepEqual(
    plain.taken().map(({ kind, opened, alerts }) => [kind, opened, alerts.length]),
    [["digest", 12, 12]],
  );
  assert.match(chat.taken()[0].text, /^clfleet: 12 opened, 0 resolved.(\n- Opened: .*){10}\n- and 2 more$/);

  await server.sql("UPDATE webhooks SET minute_began = now() + interval '1 hour'"); // so that a slow machine stays in that minute
  await importRows(server, slowFrom("late", 20));
  await until(
    async () =>
      (await server.sql("SELECT bool_and(not_before > now() + interval '50 minutes') FROM webhooks")) === "t",
  );
  assert.equal(plain.tries.length, 1);
  await server.sql("UPDATE webhooks SET minute_began = '-infinity', not_before = now()");
  await server.alerted();
  assert.deepEqual(
    plain.taken().map(({ kind }) => kind),
    ["digest", "alert"],
  );
});

it("'webhook test' tries each webhook, and a wrong URL is refused without being repeated", async (t) => {
  const [good, bad] = [await webhookReceiver(t), await webhookReceiver(t, () => [404])];
  const tried = await run(SERVER, ["webhook", "test", "--slack-webhook", bad.url, "--webhook", good.url]);
  assertExit(tried, 1, /1 webhook did not take it/);
  assert.match(
    tried.stdout,
    /The webhook at 127.0.0.1 took a test message.\nFailed: the slack-webhook at 127.0.0.1 answered 404/,
  );
  assertFits(good.taken()[0], "components", "schemas", "AlertMessage");
  const refused = await run(SERVER, ["webhook", "test", "--webhook", "file:///SECRET"]);
  assertExit(refused, 2, /starts with https/);
  assert.doesNotMatch(refused.stderr, /SECRET/);
});
