// Alerts that reach the right people: e-mail, Teams, routes by label and severity, silences, and the weekly digest.
import assert from "node:assert/strict";
import { after, before, it } from "node:test";
import { importRows, saved, simulateHistory, slowFrom } from "../support/history.js";
import { mailReceiver } from "../support/mail.js";
import { assertFits } from "../support/openapi.js";
import { assertExit, run, SERVER, until } from "../support/programs.js";
import { selfSigned, webhookReceiver } from "../support/relay.js";
import { failedResult, Server, started } from "../support/server.js";

const owner = new Server();
before(() => owner.start());
after(() => owner.stop());

const subjects = (mails) =>
  mails.map(({ subject }) => /^clfleet: (\w+): (\S+)/.exec(subject).slice(1).join(" "));
const mailing = (mail, ...lines) => [
  ...mail.settings,
  "--smtp-plain",
  ...lines.flatMap((line) => ["--email", line]),
];
const label = (server, host, rack) => server.act("hosts/label", { host, labels: { rack } });

it("each destination hears of its own labels and severities, and of the end of what it heard", async (t) => {
  const mail = await mailReceiver(t);
  const server = await started(
    t,
    await owner.newDatabase(),
    mailing(
      mail,
      "all@example.org",
      "pager@example.org severity=critical",
      'a@example.org label=rack=a label=rack="a 2"',
      "b@example.org label=rack=b",
      "b@example.org label=rack=a severity=critical",
      "typo@example.org label=rak=a",
    ),
  );
  await importRows(server, [...slowFrom("A", 20, 30, 15), ...slowFrom("B", 20, 30, 15)]);
  await label(server, "A-0", "a 2");
  await label(server, "B-0", "b");
  await importRows(server, slowFrom("A", 20, 30));
  await importRows(server, slowFrom("B", 20, 30));
  await (await server.newHost("wrong", { rack: "a" })).report({ results: [failedResult()] });
  await server.analysed();
  await server.alerted();
  await label(server, "A-0", "elsewhere");
  await importRows(server, slowFrom("A", 20, 30, 38));
  await server.alerted();
  assert.deepEqual(
    Object.fromEntries(
      ["all", "pager", "a", "b", "typo"].map((name) => [name, subjects(mail.to(`${name}@example.org`))]),
    ),
    {
      all: ["Opened A-0", "Opened B-0", "Opened wrong", "Resolved A-0"],
      pager: ["Opened wrong"],
      a: ["Opened A-0", "Opened wrong", "Resolved A-0"],
      b: ["Opened B-0", "Opened wrong"],
      typo: [],
    },
  );
  const { items } = JSON.parse(
    await server.succeed(
      "alert",
      "list",
      "--json",
      ...mailing(mail, "typo@example.org label=rak=a", "b@example.org label=rack=b"),
    ),
  );
  assert.deepEqual(
    items.map(({ hosts }) => hosts),
    [0, 1],
  );
});

it("a finding that comes to another team's hosts is told to that team, and not again to the others", async (t) => {
  const mail = await mailReceiver(t);
  const server = await started(
    t,
    await owner.newDatabase(),
    mailing(mail, "all@example.org", "b@example.org label=rack=b"),
  );
  await importRows(server, slowFrom("M", 20));
  await server.alerted();
  await label(server, "M-0", "b");
  await server.alerted();
  assert.deepEqual(
    mail.mails.map(({ address }) => address),
    ["all@example.org", "b@example.org"],
  );
});

it("a silence holds an alert back until it is ended or runs out, and hides no other host", async (t) => {
  const hook = await webhookReceiver(t);
  const server = await started(t, await owner.newDatabase(), ["--webhook", hook.url]);
  const told = async () => (
    await server.alerted(),
    hook.taken().map(({ alerts }) => alerts[0].finding.first_hosts[0])
  );
  await importRows(
    server,
    ["A", "B", "C"].flatMap((model) => slowFrom(model, 20, 30, 15)),
  );
  await label(server, "B-0", "b");
  assert.match(
    await server.succeed("silence", "add", "--host", "A-0", "--for", "4h", "--reason", "new riser"),
    /^Silence 1 .* 1 host until/,
  );
  await server.succeed("silence", "add", "--label", "rack=b", "--for", "2d", "--reason", "PDU");
  await importRows(
    server,
    ["A", "B", "C"].flatMap((model) => slowFrom(model, 20)),
  );
  assert.deepEqual(await told(), ["C-0"]);
  const { findings, silenced_hosts } = (await server.read("/api/v1/summary")).json;
  assert.deepEqual([findings.open, findings.silenced, silenced_hosts], [3, 2, 2]);
  assert.equal((await server.command("report", "--host", "A-0")).code, 2);

  await server.succeed("silence", "end", "1");
  assert.deepEqual(await told(), ["C-0", "A-0"]);
  await server.sql("UPDATE silences SET until = now() WHERE id = 2");
  await until(() => hook.tries.length === 3);
  assert.deepEqual(await told(), ["C-0", "A-0", "B-0"]);
  assert.match(
    await server.succeed("silence", "list"),
    /2 +expired .* rack=b +1 .* PDU\n1 +ended .* A-0 .* new riser/,
  );

  for (const [args, code, cause] of [
    [["--label", "rak=b", "--for", "1h"], 1, /no host has the label rak=b/],
    [["--host", "nobody", "--for", "1h"], 1, /no host nobody/],
    [["--for", "1h"], 2, /either a host or a label/],
    [["--host", "A-0", "--until", "2020-01-01"], 2, /within the next 366 days/],
    [["--host", "A-0", "--until", "2062-01-01"], 2, /within the next 366 days/],
    [["--host", "A-0", "--until", "01/02/2027"], 2, /--until must be a date/],
  ])
    assertExit(await server.command("silence", "add", "--reason", "r", ...args), code, cause);
});

it("the weekly digest comes once, counts what was not measured, and keeps to its labels", async (t) => {
  const [mail, hook] = [await mailReceiver(t), await webhookReceiver(t)];
  const args = [
    ...mailing(mail, "boss@example.org weekly severity=none", "ops@example.org severity=critical"),
    "--webhook",
    `${hook.url} label=rack=b weekly`,
  ];
  const server = await started(t, await owner.newDatabase(), args);
  await importRows(server, [...slowFrom("A", 20), ...simulateHistory("B", {}, () => ({}))]);
  await (await server.newHost("fresh", { rack: "b" })).report({ started_at: new Date().toISOString() });
  await server.analysed();
  const due =
    "SELECT DISTINCT to_char(weekly_due_at AT TIME ZONE 'UTC', 'Dy HH24'), weekly_due_at - now() BETWEEN '0' AND '7 days' FROM webhooks WHERE weekly_due_at IS NOT NULL";
  assert.equal(await server.sql(due), "Mon 06|t");
  await server.sql("UPDATE webhooks SET weekly_due_at = weekly_due_at - interval '21 days'");
  await until(
    async () =>
      mail.mails.length > 0 &&
      hook.tries.length > 0 &&
      (await server.sql("SELECT count(message_id) FROM webhooks")) === "0",
  );
  assert.equal(await server.sql(due), "Mon 06|t");
  const [{ address, subject, text }, ...others] = mail.mails;
  assert.deepEqual([address, others], ["boss@example.org", []]);
  assert.match(subject, /^clfleet, the week to .*: 1 open finding, 1 of 25 devices measured.$/);
  assert.match(text, /1 opened and 0 ended[^]*- A-0 gpu0: became/);
  assertFits(hook.taken()[0], "components", "schemas", "AlertMessage");
  assert.deepEqual(
    hook.taken().map(({ kind, weekly }) => [kind, weekly.devices, weekly.measured, weekly.open]),
    [["weekly", 1, 1, 0]],
  );
  assert.match(
    await server.succeed("alert", "test", "--weekly", ...args),
    /^The webhook .* digest.\nThe e-mail to boss.* digest.\n$/,
  );
});

it("a host's text stays text in a mail and in Teams, and a refused mail comes again", async (t) => {
  let refusals = 1;
  const [mail, teams] = [
    await mailReceiver(t, { refuses: () => refusals-- > 0 }),
    await webhookReceiver(t, () => [202]),
  ];
  const server = await started(t, await owner.newDatabase(), [
    ...mailing(mail, "ops@example.org"),
    "--teams-webhook-file",
    saved(teams.url),
    "--public-url",
    "https://fleet.example.org",
  ]);
  const name = `=?UTF-8?B?eA==?= grüß {{DATE(1)}} <at>all</at> ${"€".repeat(60)}`;
  const reason = "x\r\n.\r\nRCPT TO:<b@example.org>";
  await (
    await server.newHost(name)
  ).report({ device: { uid: "gpu\r\nBcc: b@example.org" }, results: [failedResult({ reason })] });
  await until(() => mail.mails.length > 0 && teams.tries.length > 0);
  const [{ id }] = await server.items("/api/v1/findings");
  const [{ subject, text, headers, raw, from }] = mail.mails;
  assert.ok(subject.startsWith(`clfleet: Opened: ${name.slice(0, 70)}`) && subject.endsWith("€"), subject);
  assert.ok(text.includes(name) && text.includes(`https://fleet.example.org/?view=finding&id=${id}\n`), text);
  assert.deepEqual(headers.map(({ key }) => key).sort(), [
    "auto-submitted",
    "content-type",
    "date",
    "from",
    "message-id",
    "mime-version",
    "subject",
    "to",
  ]);
  assert.deepEqual([from.address, /[^\t-~]|.{999}/.test(raw)], ["clfleet@example.org", false]);
  assert.match(server.process.stderr, /cannot send the e-mail to ops@example.org: .*451; trying again/);

  const [
    {
      type,
      attachments: [{ contentType, content }],
    },
  ] = teams.taken();
  assert.deepEqual(
    [type, contentType, content.type],
    ["message", "application/vnd.microsoft.card.adaptive", "AdaptiveCard"],
  );
  const runs = content.body.flatMap(({ inlines }) => inlines);
  assert.deepEqual([...new Set(runs.map((one) => one.type))], ["TextRun"]);
  assert.deepEqual(
    runs.flatMap(({ selectAction }) => selectAction?.url ?? []),
    [`https://fleet.example.org/?view=finding&id=${id}`],
  );
  assert.match(runs[0].text, /^Opened: .*grüß/);
  assert.doesNotMatch(JSON.stringify(runs.map((one) => one.text)), /\{\{|<at>/);
});

it("a test mail goes over TLS with a password, and never falls back to less", async (t) => {
  const certificate = await selfSigned();
  const test = (mail, ...more) =>
    run(SERVER, ["alert", "test", "--email", "ops@example.org", ...mail.settings, ...more]);
  const login = (password) => ["--smtp-user", "clfleet", "--smtp-password-file", saved(password)];
  for (const secure of [false, true]) {
    const mail = await mailReceiver(t, { certificate, password: "SECRET", secure });
    assert.match((await test(mail, ...login("SECRET"))).stdout, /^Failed: .*smtp-ca-file/);
    const wrong = await test(mail, ...login("SECRET2"), "--smtp-ca-file", certificate.file);
    assertExit(wrong, 1, /1 destination did not take it/);
    assert.doesNotMatch(wrong.stdout + wrong.stderr, /SECRET/);
    assert.equal(
      (await test(mail, ...login("SECRET"), "--smtp-ca-file", certificate.file)).stdout,
      "The e-mail to ops@example.org took a test message.\n",
    );
    assert.deepEqual(
      mail.mails.map(({ isSecure, user, subject }) => [isSecure, user, subject]),
      [[true, "clfleet", "clfleet: this is a test. Alerts will arrive here."]],
    );
  }
  const plain = await mailReceiver(t);
  assert.match((await test(plain)).stdout, /^Failed: .*smtp-plain/);
  assertExit(await test(plain, "--smtp-plain", ...login("SECRET")), 2, /in the clear/);
  assert.deepEqual(plain.mails, []);
});

it("a condition that could be misread is refused, without a word of the URL", async () => {
  for (const [line, cause] of [
    ["rack=b4", /nothing like 'rack'/],
    ["label=rack=b4, severity=critical", /no commas/],
    ["label=rack=b4,b5", /no commas/],
    ["label = rack=b4", /nothing like 'label'/],
    ["label=rack", /label=KEY=VALUE/],
    ['label=rack="b4', /not closed/],
    ["severity=high", /info, warning, critical or none/],
    ["severity=none", /would get nothing/],
    ["http://127.0.0.1/SECRET", /nothing like 'http'/],
  ]) {
    const refused = await run(SERVER, ["alert", "test", "--webhook", `http://127.0.0.1/SECRET ${line}`]);
    assertExit(refused, 2, cause);
    assert.doesNotMatch(refused.stderr, /SECRET/);
  }
  assertExit(
    await run(SERVER, ["alert", "test", "--email", "a@example.org, b@example.org"]),
    2,
    /one bare address/,
  );
  assertExit(await run(SERVER, ["alert", "test", "--email", "a@example.org"]), 2, /needs 'smtp-server'/);
});
