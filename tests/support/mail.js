// A real SMTP server on loopback, which parses what it takes.
import PostalMime from "postal-mime";
import { SMTPServer } from "smtp-server";

/** `settings` are clfleet-server's flags for it. Without a certificate it has no TLS. It ends with the test `t`. */
export async function mailReceiver(t, { certificate, password, secure = false, refuses = () => false } = {}) {
  const mails = [];
  const server = new SMTPServer({
    ...(certificate && { key: certificate.key, cert: certificate.cert }),
    secure,
    disabledCommands: certificate ? [] : ["STARTTLS"],
    authOptional: !password,
    disableReverseLookup: true,
    closeTimeout: 1,
    onAuth: (login, _, done) =>
      done(login.password === password ? null : new Error("wrong password"), { user: login.username }),
    onRcptTo: ({ address }, _, done) =>
      done(refuses(address) ? Object.assign(new Error("later"), { responseCode: 451 }) : null),
    async onData(stream, session, done) {
      const raw = Buffer.concat(await stream.toArray());
      const [{ address }] = session.envelope.rcptTo;
      mails.push({
        ...(await PostalMime.parse(raw)),
        raw: raw.toString(),
        address,
        isSecure: session.secure,
        user: session.user,
      });
      done();
    },
  });
  server.on("error", () => undefined); // a client that refuses the certificate just hangs up
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  t.after(() => server.close());
  const url = `${secure ? "smtps" : "smtp"}://127.0.0.1:${server.server.address().port}`;
  return {
    mails,
    to: (address) => mails.filter((mail) => mail.address === address),
    settings: ["--smtp-server", url, "--email-from", "clfleet@example.org"],
  };
}
