// The system's Chromium, kept off the network.
import { existsSync } from "node:fs";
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

/** The table's body as rows of cells, once it is there. A cell's small print follows a line break. */
export async function tableOf(page) {
  await page.locator("tbody tr").first().waitFor();
  return page.$$eval("tbody tr", (rows) =>
    rows.map((row) => [...row.cells].map((cell) => cell.innerText.trim())),
  );
}
