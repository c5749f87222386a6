// The system's Chromium, kept off the network.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { chromium } from "playwright-core";

export function launchBrowser() {
  const onPath = process.env.PATH.split(":").map((folder) => join(folder, "chromium"));
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? onPath.find(existsSync),
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--no-proxy-server",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ],
  });
}

/** A page with no cookies. `problems` gathers console errors, exceptions, dialogs and foreign requests. */
export async function visit(browser, url, options = {}) {
  const page = await browser.newPage({ timezoneId: "UTC", ...options });
  const problems = [];
  page.on(
    "console",
    (message) => ["error", "warning"].includes(message.type()) && problems.push(message.text()),
  );
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("dialog", (dialog) => problems.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
  page.on(
    "request",
    (request) => request.url().startsWith(new URL(url).origin) || problems.push(request.url()),
  );
  await page.goto(url);
  return { page, problems };
}

/** Waits until nothing on the page is loading, and it has been painted. */
export async function settled(page) {
  const isCalm = await page.evaluate(async () => {
    const isBusy = () => !document.querySelector("main *") || document.querySelector("[aria-busy=true]");
    const deadline = performance.now() + 30_000;
    for (let calm = 0; calm < 3 && performance.now() < deadline; calm = isBusy() ? 0 : calm + 1)
      await new Promise(requestAnimationFrame);
    return !isBusy();
  });
  if (!isCalm) throw new Error(`${page.url()} is still loading`);
}

export const card = (page, title) => page.getByRole("region", { name: title });

/** The body of a card's table, as rows of cells. */
export async function tableOf(page, title) {
  const rows = card(page, title).locator("tbody tr");
  await rows.first().waitFor();
  await settled(page);
  return rows.evaluateAll((all) => all.map((row) => [...row.cells].map((cell) => cell.innerText.trim())));
}

/** The query of each kind of page, for a fleet that has a finding and two hosts. `get` reads a list of the API. */
export async function everyPage(get) {
  const [finding] = await get("findings?limit=1&kind=outlier,regression");
  const [{ device_id: id, host }] = finding.signals;
  const [run] = await get(`runs?device_id=${id}&limit=1`);
  const other = (await get("devices?limit=20")).find((device) => device.host !== host);
  const query = (...pairs) => `?${new URLSearchParams(pairs)}`;
  const view = (name, ...pairs) => query(["view", name], ...pairs);
  return {
    fleet: "",
    findings: view("findings"),
    finding: view("finding", ["id", finding.id]),
    model: view("model"),
    "model by driver": view("model", ["split", "driver"]),
    "model by host": view("model", ["split", "host"]),
    drivers: view("drivers"),
    variance: view("variance"),
    agents: view("agents"),
    compare: view("compare", ["of", `host:${other.host}`], ["of", `host:${host}`]),
    host: view("host", ["name", host]),
    device: view("device", ["id", id]),
    run: view("run", ["id", run.id]),
    "host settings": view("host-settings", ["name", host]),
    ...Object.fromEntries(
      ["maintenance", "left-out", "references", "alerts", "tokens", "audit"].map((name) => [
        name,
        view(name),
      ]),
    ),
  };
}

/** A page of the server, signed in with a token of that scope and loaded. */
export async function openAs(browser, server, scope, query = "", options = {}) {
  const visited = await visit(browser, `${server.url}/${query}#token=${await server.token(scope)}`, options);
  await settled(visited.page);
  return visited;
}

export const button = (within, name) => within.getByRole("button", { name, exact: true });

/** Presses a button, and gives what the bar at the bottom then says. */
export async function press(page, name, within = page) {
  await Promise.all([
    page.waitForResponse((reply) => reply.request().method() === "POST"),
    button(within, name).first().click(),
  ]);
  await settled(page);
  return page.locator(".outcome p").innerText();
}

/** The text of the file that a click on the control saves. */
export async function download(page, control) {
  const [file] = await Promise.all([page.waitForEvent("download"), control.click()]);
  return readFileSync(await file.path(), "utf8");
}
