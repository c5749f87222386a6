// Usage: node follow.js PAGE HEADING SHELL [FROM=TO...]; see `follow` in common. An empty heading is the whole page.
import { Terminal } from "../support/terminal.js";

const [page, heading, shell, ...pairs] = process.argv.slice(2);
const instead = Object.fromEntries(pairs.map((pair) => /(.*?)=(.*)/.exec(pair).slice(1)));
const terminal = new Terminal(["bash", "--norc", "-c", `${shell} "$1"`, "bash"], instead);
try {
  await terminal.follow(page, ...(heading ? [heading] : []));
} finally {
  await terminal.close();
}
