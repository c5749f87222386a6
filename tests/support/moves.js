// A simulated lab in which cards are swapped between hosts.
import { Random } from "../../demo/random.js";
import { dayTime } from "./fleet.js";
import { saved } from "./history.js";

export const SWAP_DAY = 15;
export const cardUid = (model, card) =>
  `GPU-${Buffer.from(model.padEnd(3).slice(0, 3)).toString("hex")}0${card}-0000-4000-8000-000000000000`;

/**
 * Six hosts with a card each. On SWAP_DAY, hosts 0 and 1 swap theirs. `speed` gives a factor for a card's number, a host's and a day.
 * With `bySerial` a uid names the slot, as on AMD, and the card shows only in its serial number.
 */
export function importSwap(server, model, { days = 22, bySerial = false }, speed) {
  const random = new Random(1);
  const rows = ["time,host,device,model,metric,value,unit,pci_address,serial"];
  for (let day = 0; day < days; day++)
    for (let host = 0; host < 6; host++) {
      const card = day >= SWAP_DAY && host < 2 ? 1 - host : host;
      const value = 1000 * (1 + 0.002 * random.normal()) * speed(card, host, day);
      rows.push(
        [
          dayTime(day),
          `${model}-${host}`,
          bySerial ? "pci-3b" : cardUid(model, card),
          model,
          "memory.read",
          value,
          "GB/s",
          "3b",
          `${model}-10${card}`,
        ].join(),
      );
    }
  return server.succeed("import", saved(rows.join("\n")));
}
