// Things that stand between an agent and the server, or in the server's place.
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { scratch, succeed } from "./programs.js";
import { Server } from "./server.js";

/** Gives its URL. It ends with the test `t`. */
export async function listen(t, server, scheme = "http") {
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  t.after(() => server.close() && server.closeAllConnections());
  return `${scheme}://127.0.0.1:${server.address().port}`;
}

/** Something at the server's address that is not the server. */
export const impostor = (t, status, body, headers = {}) =>
  listen(
    t,
    createServer((request, response) =>
      request.resume().on("end", () => response.writeHead(status, headers).end(body)),
    ),
  );

/**
 * Passes requests on to `server`, and keeps them in `seen`. `interfere` may give [status, body, headers] to answer in
 * its place, or "lose" to cut the line once the server has answered. `amend` may change the server's JSON.
 */
export async function relay(
  t,
  server,
  { interfere = () => undefined, amend = (reply) => reply, certificate } = {},
) {
  const seen = [];
  async function handle(request, response) {
    const chunks = [];
    for await (const chunk of request) chunks.push(chunk);
    const { method, headers } = request;
    const heard = {
      path: new URL(request.url, server.url).pathname,
      headers,
      body: Buffer.concat(chunks),
      at: performance.now(),
    };
    seen.push(heard);
    const instead = interfere(heard);
    if (Array.isArray(instead)) return response.writeHead(instead[0], instead[2]).end(instead[1]);
    const passed = Object.fromEntries(
      Object.entries(headers).filter(([name]) => /^(clfleet-|authorization)/.test(name)),
    );
    const answer = await Server.prototype.request.call(server, method, heard.path, passed, heard.body);
    if (instead) return response.destroy();
    response.writeHead(answer.status).end(JSON.stringify(amend(answer.json)));
  }
  const safely = (request, response) => handle(request, response).catch(() => response.destroy());
  const front = certificate ? createSecureServer(certificate, safely) : createServer(safely);
  return { seen, front, url: await listen(t, front, certificate ? "https" : "http") };
}

/** One that is its own CA. */
export async function selfSigned(address = "127.0.0.1") {
  const [keyFile, file] = ["key.pem", "ca.pem"].map((name) => join(scratch(), name));
  const what = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test".split(" ");
  await succeed("openssl", [
    ...what,
    "-addext",
    `subjectAltName=IP:${address}`,
    "-keyout",
    keyFile,
    "-out",
    file,
  ]);
  return { file, keyFile, key: readFileSync(keyFile), cert: readFileSync(file) };
}

/** A webhook's other end. `answer` may give a status and headers for the message with that number, from 0. */
export async function webhookReceiver(t, answer = () => [204]) {
  const tries = [];
  const server = createServer(async (request, response) => {
    const chunks = [];
    for await (const chunk of request) chunks.push(chunk);
    const [status, headers] = answer(tries.length);
    tries.push({ status, headers: request.headers, body: JSON.parse(Buffer.concat(chunks)) });
    response.writeHead(status, headers).end();
  });
  const taken = () => tries.filter(({ status }) => status < 300).map(({ body }) => body);
  return { tries, taken, url: `${await listen(t, server)}/hooks/SECRET-PATH` };
}
