// Enrols the demo's simulated hosts and posts their runs, as agents would.
// Usage: CLFLEET_TOKEN=TOKEN node demo/populate.js URL
import { generateKeyPairSync, sign } from "node:crypto";
import { HOSTS, simulateRuns } from "./fleet.js";

async function populate(url, token, host) {
  const { publicKey, privateKey } = generateKeyPairSync("ed25519");
  const key = publicKey.export({ format: "der", type: "spki" }).subarray(-32).toString("base64");
  const post = async (route, document) => {
    const body = Buffer.from(JSON.stringify(document));
    const signature = sign(null, body, privateKey).toString("base64");
    const headers = { Authorization: `Bearer ${token}`, "Clfleet-Key": key, "Clfleet-Signature": signature };
    const response = await fetch(`${url}/api/v1/${route}`, { method: "POST", headers, body });
    const reply = await response.text();
    if (!response.ok) throw new Error(`${route}: ${reply}`);
  };
  // With this label, every page says that the fleet holds simulated data.
  await post("hosts", {
    kind: "enroll",
    format: 1,
    host: host.name,
    labels: { ...host.labels, simulated: "yes" },
  });
  for (const device of host.devices) for (const run of simulateRuns(host, device)) await post("runs", run);
}

await Promise.all(HOSTS.map((host) => populate(process.argv[2], process.env.CLFLEET_TOKEN, host)));
