// Types the commands of a page of the manual into a shell, and holds what they print against what the page shows.
// It needs no build, so that the rehearsals can use it on their machines too.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";

const PATIENCE_MS = 1_200_000; // only there to end a command that hangs
const UNTIL_STOPPED = /until you press Ctrl-C\.\n$/;

/** The `$ ` lines of a page's console blocks, each with the heading that it is under and the output that follows it. */
export function stepsOf(page) {
  const text = readFileSync(new URL(`../../${page}`, import.meta.url), "utf8");
  return text.split(/^(?=## )/m).flatMap((section) =>
    [...section.matchAll(/^```console\n(.*?)^```$/gms)].flatMap(([, block]) =>
      block
        .split(/^\$ /m)
        .slice(1)
        .map((step) => {
          const [command] = /^.*<<'?END'?.*\n(.*\n)*?END\n|^(.*\\\n)*.*\n/.exec(step);
          return { heading: /^#+ (.*)/.exec(section)[1], command, output: step.slice(command.length) };
        }),
    ),
  );
}

/** What differs from one run to the next. Small whole numbers, such as counts and exit codes, must be as shown. */
const VARYING = [
  String.raw`\d{4}-\d\d-\d\d(?:T[\d:.]+Z?)?`,
  String.raw`\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b`,
  String.raw`\b(f[0-9a-f]{8})\b`, // a finding's id
  String.raw`(?<![\w.])[-+]?(?:\d+\.\d+|\d{3,})(?!\w|\.\d)`,
];
const PIECES = new RegExp(String.raw`\s*\.\.\.\s*|\s+|${VARYING.join("|")}|[^\w\s]`, "g");

/** `...` stands for any text, and a blank for any white space, so that a page can wrap a long line. */
export function patternOf(output) {
  const pattern = output.trim().replaceAll(PIECES, (piece) => {
    if (piece.trim() === "...") return "[^]*?";
    if (!piece.trim()) return String.raw`\s+`;
    if (piece.length === 1) return `\\${piece}`;
    const varying = VARYING.find((shape) => new RegExp(`^${shape}$`).test(piece));
    return varying === VARYING.at(-1) ? String.raw`[-+]?\d[\d.]*` : varying;
  });
  return new RegExp(String.raw`^\s*${pattern}\s*$`);
}

/** Takes commands up to a NUL, and ends each one's output with its exit code between NULs. */
const SHELL = `set +eu -o pipefail; exec 2>&1; code=0
  while IFS= read -r -d '' typed; do (exit $code); eval "$typed" </dev/null; code=$?; printf '\\0%s\\0' $code; done
  [[ -z $left_running ]] || { kill -INT -- -$left_running; wait; }`;

export class Terminal {
  #text = "";

  /** `shell` is a command that takes a bash script as its last word. `instead` maps a page's words to this machine's. */
  constructor(shell, instead = {}, options = {}) {
    this.instead = { ...instead };
    this.child = spawn(shell[0], [...shell.slice(1), SHELL], {
      stdio: ["pipe", "pipe", "inherit"],
      ...options,
    });
    this.child.stdout.setEncoding("utf8").on("data", (text) => (this.#text += text));
    this.closed = once(this.child, "close");
  }

  async #printed(pattern) {
    for (const deadline = Date.now() + PATIENCE_MS; !pattern.test(this.#text);) {
      assert.ok(this.child.exitCode === null && Date.now() < deadline, `no end of:\n${this.#text}`);
      await new Promise((resolve) => setTimeout(resolve, 10));
    }
    const text = this.#text;
    this.#text = "";
    return text;
  }

  /** Gives the output and the exit code. */
  async type(command) {
    this.child.stdin.write(`${command}\0`);
    const [output, code] = (await this.#printed(/\0\d+\0/)).split("\0");
    return { output, code: Number(code) };
  }

  /** Leaves a server running until the terminal is closed, as if it had a window of its own. */
  async #start(command) {
    this.child.stdin.write(`set -m; { ${command} echo "ended with $?"; } & left_running=$!; set +m\0`);
    const text = await this.#printed(/(Ctrl-C\.|ended with \d+)\n$/);
    return { output: text.replace(/\0\d+\0/, ""), code: 0 };
  }

  /** Follows the page's sections with these headings, or all of them. */
  async follow(page, ...headings) {
    const steps = stepsOf(page).filter(({ heading }) => headings.length === 0 || headings.includes(heading));
    for (const heading of headings)
      assert.ok(
        steps.some((step) => step.heading === heading),
        `${page} has no commands under ${heading}`,
      );
    for (const [i, step] of steps.entries()) {
      const command = this.#adapted(step.command);
      const { output, code } = await (UNTIL_STOPPED.test(step.output)
        ? this.#start(command)
        : this.type(command));
      const shown = this.#adapted(step.output);
      const match = patternOf(shown).exec(output);
      const story = `${page}: $ ${command}exited with ${code}, and printed:\n${output}\nThe page shows:\n${shown}`;
      assert.ok(match && (code === 0 || steps[i + 1]?.command === "echo $?\n"), story);
      // A reader copies the id that was printed into the next commands.
      shown.match(new RegExp(VARYING[2], "g"))?.forEach((id, n) => (this.instead[id] = match[n + 1]));
    }
  }

  #adapted(text) {
    return Object.entries(this.instead).reduce((now, [word, here]) => now.replaceAll(word, here), text);
  }

  async close() {
    this.child.stdin.end();
    await this.closed;
  }
}
