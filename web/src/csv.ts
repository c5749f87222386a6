/** Saves a table in the browser. */

export type Value = string | number | null | undefined;

/** As in the server's CSV files, an apostrophe keeps a spreadsheet from running text as a formula. */
function toField(value: Value): string {
  if (typeof value !== "string") return String(value ?? "");
  const text = /^'*[=+\-@\t\r]/.test(value) ? `'${value}` : value;
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export function saveCsv(name: string, rows: Value[][]): void {
  const link = document.createElement("a");
  const lines = rows.map((row) => `${row.map(toField).join(",")}\r\n`);
  link.href = URL.createObjectURL(new Blob(lines, { type: "text/csv;charset=utf-8" }));
  link.download = `${name}.csv`;
  link.click();
  URL.revokeObjectURL(link.href);
}
