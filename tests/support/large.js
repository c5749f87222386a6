// A small fleet that a server treats as a large one, so that its news is judged by the stored norms.
import { until } from "./programs.js";

/** No review comes by itself from then on, until a command asks for one. */
export async function treatAsLarge(server) {
  await server.analysed();
  await server.sql("UPDATE model_reviews SET size = 1e9, took = '1 hour', ended_at = now()");
}

export const newsTaken = (server) =>
  until(async () => (await server.sql("SELECT count(*) FROM changed_devices")) === "0");
