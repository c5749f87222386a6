// An admin's terminal on this machine, in which the built programs stand for the installed ones.
import { built, ENVIRONMENT, scratch } from "./programs.js";
import { Terminal } from "./terminal.js";

/** It ends with the test `t`. Its `sudo` changes no user. */
export async function terminal(t, { folder = scratch(), env, instead } = {}) {
  const opened = new Terminal(["bash", "-c"], instead, {
    cwd: folder,
    env: { ...ENVIRONMENT, PATH: `${built("")}:${ENVIRONMENT.PATH}`, ...env },
  });
  opened.folder = folder;
  t.after(() => opened.close());
  await opened.type('sudo() { "$@"; }');
  return opened;
}
