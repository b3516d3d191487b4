// The options of an import, of one table or of a whole schema.

import { FORMATS } from "./commands.js";
import { destinations } from "./destinations.js";
import { h } from "./dom.js";
import { bytes, count, plural } from "./format.js";
import { requestForm } from "./request-form.js";
import { checkbox, facts, field, input, select, table } from "./widgets.js";

const COMPRESSIONS = [["", "the format's default"], "snappy", "zstd", "gzip", "deflate", "none"];
const MODES = [
  ["create", "stop (create)"],
  ["replace", "replace it"],
  ["append", "add to it (append)"],
  ["incremental append", "add new rows, by a rising column"],
  ["incremental lastmodified", "merge changes, by a time column"],
  ["incremental diff", "merge changes, by comparing rows"],
  ["incremental log", "merge changes, from the database's log"],
];

const names = (text) =>
  text
    ?.split(",")
    .map((name) => name.trim())
    .filter(Boolean);

function showPlan(tables) {
  const sum = (of) => tables.reduce((total, entry) => total + (of(entry) ?? 0), 0);
  const [first] = tables;
  const summary = facts([
    [
      "Rows",
      tables.some((entry) => entry.estimated_rows != null)
        ? `≈ ${count(sum((entry) => entry.estimated_rows))}`
        : "unknown",
    ],
    [
      "Reads",
      plural(
        sum((entry) => entry.ranges?.length),
        "range",
      ),
    ],
    ["Writes", `${first.format}, ${first.compression}`],
  ]);
  const columns = [
    ["Table", (entry) => entry.name],
    ["Directory", (entry) => entry.target, "grow"],
    ["Columns", (entry) => entry.columns.length, "number"],
    ["Size", (entry) => bytes(entry.bytes), "number.wide"],
  ];
  return [summary, table(columns, tables)];
}

/** `source` has the connection, database and schema; `described` is the table, or nothing for all of them. */
export function importForm(source, described, stores, connections, signal) {
  const destination = destinations(connections, described?.name);
  const columnNames = described?.columns.map(({ name }) => name);
  const checkColumn = described && field("That column", select("column", columnNames));
  const onMode = ({ target }) => {
    if (checkColumn) checkColumn.hidden = !/append|lastmodified/.test(target.value.split(" ")[1] ?? "");
  };
  const modes = described ? MODES : MODES.filter(([mode]) => !/ (append|lastmodified)/.test(mode));
  const fields = [
    destination.fields,
    field("Store", select("store", stores)),
    described
      ? field("Directory", input("target_dir", { placeholder: described.name }))
      : field("Parent directory", input("warehouse_dir", { placeholder: "the store's root" })),
    field("Format", select("format", FORMATS)),
    field("Compression", select("compression", COMPRESSIONS)),
    field("If the directory exists", select("mode", modes, "create", onMode)),
    checkColumn,
    described && [
      field("Columns", input("columns", { placeholder: "all" })),
      field("Where", input("where", { placeholder: "every row" })),
      field("Partition by", input("partition_by", { placeholder: "a column, or day(column)" })),
    ],
    !described && field("Leave out", input("exclude_tables", { placeholder: "names or globs" })),
    h(
      "div.checks",
      checkbox("verify", "Read the files back before publishing"),
      checkbox("allow_loss", "Accept NULL or cut digits for values that do not fit"),
      checkbox("yarn", "Run on YARN"),
    ),
  ];
  onMode({ target: { value: "create" } });

  function toRequest({ mode, column, columns, partition_by, exclude_tables, verify, allow_loss, yarn, ...rest }) {
    const [, method] = mode.split(" ");
    return destination.apply({
      ...source,
      ...(described ? { table: described.name } : { tables: ["*"] }),
      ...rest,
      ...(method ? { incremental: { method, column: /diff|log/.test(method) ? undefined : column } } : { mode }),
      columns: names(columns),
      partition_by: names(partition_by),
      exclude_tables: names(exclude_tables),
      verify: verify && true,
      allow_loss: allow_loss && true,
      runner: yarn && "yarn",
    });
  }
  return requestForm({ kind: "import", name: described?.name ?? source.schema, fields, toRequest, showPlan, signal });
}
