/** The choices that leave a device or a run out of the analysis, and that take it in again. Each undoes the other. */
import type { DeviceName } from "../api/types";
import { deviceName } from "../format";
import type { Choice } from "./action";

export interface Way extends Choice<unknown> {
  hint: string;
}

export interface Ways {
  out: Way;
  back: Way;
}

const BACK = "Analysis uses it again";

export function waysOfDevice(device: DeviceName, hint = "Analysis leaves it out; its runs stay"): Ways {
  const [retire, restore] = [`devices/${device.device_id}/retire`, `devices/${device.device_id}/restore`];
  return {
    out: { post: [retire], undo: [restore], done: `${deviceName(device)} is retired.`, hint },
    back: { post: [restore], undo: [retire], done: `${deviceName(device)} is restored.`, hint: BACK },
  };
}

export function waysOfRun(id: string, hint = "Analysis leaves it out; it stays stored"): Ways {
  const [exclude, include] = [`runs/${id}/exclude`, `runs/${id}/include`];
  return {
    out: { post: [exclude], undo: [include], done: "The run is excluded.", hint },
    back: { post: [include], undo: [exclude], done: "The run is included.", hint: BACK },
  };
}
