// Checks values against docs/openapi.json. A field that it does not describe is an error here.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import Ajv from "ajv/dist/2020.js";
import { ROOT } from "./programs.js";

const TEXT = readFileSync(join(ROOT, "docs/openapi.json"), "utf8");
export const DESCRIPTION = JSON.parse(TEXT);

/** Signed documents may hold what they like. */
const closed = JSON.parse(TEXT, (key, value) =>
  value?.properties && !key.endsWith("Document") ? { ...value, additionalProperties: false } : value,
);
const formats = { uuid: /^[0-9a-f-]{36}$/, "date-time": /^\d{4}-\d\d-\d\dT[\d:.]+Z$/ };
const ajv = new Ajv({ strict: false, formats }).addSchema(closed, "api");

/** `path` leads to a schema, from the top of the description. */
export function assertFits(value, ...path) {
  const pointer = path.map((step) => encodeURIComponent(String(step).replaceAll("/", "~1"))).join("/");
  const validate = ajv.getSchema(`api#/${pointer}`);
  assert.ok(validate, `the description has no ${path.join(" ")}`);
  assert.ok(validate(value), `${path.join(" ")}: ${JSON.stringify(validate.errors?.[0])}`);
}
