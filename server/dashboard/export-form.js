// The options of an export.

import { h } from "./dom.js";
import { bytes, count } from "./format.js";
import { requestForm } from "./request-form.js";
import { checkbox, facts, field, input, select, table } from "./widgets.js";

const MODES = [
  ["insert", "insert the rows"],
  ["update", "update rows by key"],
  ["upsert", "update or insert (upsert)"],
  ["replace", "replace all rows"],
];

function showPlan([planned]) {
  const summary = facts([
    ["Table", `${planned.schema}.${planned.name}${planned.create_table ? " (new)" : ""}`],
    ["Files", count(planned.files)],
    ["Size", bytes(planned.bytes)],
  ]);
  const columns = [
    ["From", (column) => column.from],
    ["To", (column) => column.name, "grow"],
    ["Type", (column) => h("code", column.source_type ?? column.type)],
  ];
  return [summary, table(columns, planned.columns)];
}

export function exportForm({ store, path }, connections, signal) {
  const name = path.split("/").at(-1).replace(/\..*/, "");
  const fields = [
    field("Connection", select("connection", connections)),
    field("Table", input("table", { value: name })),
    field("What to do", select("mode", MODES)),
    h(
      "div.checks",
      checkbox("create_table", "Create the table if it is missing"),
      checkbox("allow_loss", "Accept NULL or cut digits for values that do not fit"),
      checkbox("yarn", "Run on YARN"),
    ),
  ];
  const toRequest = ({ create_table, allow_loss, yarn, ...rest }) => ({
    ...rest,
    store,
    source: path,
    create_table: create_table && true,
    allow_loss: allow_loss && true,
    runner: yarn && "yarn",
  });
  return requestForm({ kind: "export", name: `export-${name}`, fields, toRequest, showPlan, signal });
}
