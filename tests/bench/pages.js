// Times each page in Chromium, from the request for its URL until it is painted, with the script not yet parsed.
import { everyPage, launchBrowser, settled, visit } from "../support/browser.js";

const TARGET_MS = 1000;
const VISITS = 5;

/**
 * What the API sent, against what was made of it. A mark is a few bytes either way, so marks are counted; the
 * rest is weighed against the markup.
 */
async function measureTraffic() {
  const calls = performance.getEntriesByType("resource").filter(({ name }) => name.includes("/api/"));
  const slowest = calls.reduce((a, b) => (a.duration > b.duration ? a : b));
  const charts = calls.filter(({ name }) => name.includes("/distribution"));
  const replies = await Promise.all(charts.map(async ({ name }) => (await fetch(name)).json()));
  const marks = replies.flatMap(({ items }) => items.flatMap((group) => group.marks));
  const crowds = [...document.querySelectorAll("path.crowd")].map((path) => path.getAttribute("d")).join("");
  const sent = calls.reduce((sum, call) => sum + call.decodedBodySize, 0);
  return {
    sent,
    marksSent: marks.length,
    marksDrawn: crowds.split("M").length - 1 + document.querySelectorAll("g[aria-label=dot] > path").length,
    restSent: sent - JSON.stringify(marks).length,
    restDrawn: document.body.innerHTML.length - crowds.length,
    slowest: `${new URL(slowest.name).pathname.split("/")[3]} ${Math.round(slowest.duration)} ms`,
    failures: document.querySelectorAll("[role=alert]").length,
  };
}

/** False if a page misses a target. */
export async function timePages(server) {
  const browser = await launchBrowser();
  const { page, problems } = await visit(browser, `${server.url}/#token=${await server.token("admin")}`);
  const table = {};
  let ok = true;
  await settled(page);
  for (const [name, query] of Object.entries(await everyPage((path) => server.items(`/api/v1/${path}`)))) {
    const times = [];
    for (let i = 0; i < VISITS; i++) {
      await page.goto("about:blank");
      const began = performance.now();
      await page.goto(`${server.url}/${query}`);
      await settled(page);
      times.push(Math.round(performance.now() - began));
    }
    times.sort((a, b) => a - b);
    const { sent, marksSent, marksDrawn, restSent, restDrawn, slowest, failures } =
      await page.evaluate(measureTraffic);
    table[name] = {
      "median ms": times[(VISITS - 1) / 2],
      "most ms": times.at(-1),
      "of target": times.at(-1) / TARGET_MS,
      "KB sent": Math.round(sent / 1000),
      "marks sent, drawn": `${marksSent}, ${marksDrawn}`,
      "rest / markup": Number((restSent / restDrawn).toFixed(2)),
      "slowest call": slowest,
    };
    ok &&= times.at(-1) <= TARGET_MS && marksSent <= marksDrawn && restSent <= restDrawn && failures === 0;
  }
  await browser.close();
  console.table(table);
  for (const problem of problems) console.log(problem);
  return ok && problems.length === 0;
}
