// Downloading the edited rows, as `mice-report --export` writes them.
import { send } from "./api.js";
import { byId, counted, element, sentence } from "./common.js";
import { hasLabel } from "./filters.js";
import { matching, run } from "./list.js";
import * as unsaved from "./unsaved.js";

// `settled` stores what is still on its way to the server.
export function startExport(settled) {
  const { edits, other_labels, label_field, format } = byId("export").elements;
  const say = (text) => (byId("exported").textContent = text);
  format.append(...run.formats.map((suffix) => new Option(suffix)));
  byId("close-export").addEventListener("click", () => byId("exporting").close());
  byId("open-export").addEventListener("click", async () => {
    await settled();
    const accepted = run.edits.filter(({ decision }) => decision === "accepted");
    const unlabelled = accepted.filter((line) => !hasLabel(line)).length;
    edits.options[0].text = `Those that you accepted (${accepted.length})`;
    const warnings = [
      unsaved.all().length && `Your work on ${counted(unsaved.all().length, "edit")} is not saved, and will not be in the file.`,
      unlabelled && `No true label is known for ${counted(unlabelled, "accepted edit")}.`,
    ];
    say(warnings.filter(Boolean).join(" "));
    byId("exporting").showModal();
  });
  byId("export").addEventListener("submit", async (event) => {
    event.preventDefault();
    const keys = (edits.value === "listed" ? matching() : run.edits).map(({ key }) => key);
    const body = { keys, accepted: edits.value === "accepted", other_labels: other_labels.value || null, label_field: label_field.value, format: format.value };
    try {
      const response = await send("export", body);
      const link = element("a", { href: URL.createObjectURL(await response.blob()), download: `edits${body.format}` });
      link.click();
      const rows = counted(Number(response.headers.get("X-Rows")), "row");
      say([`Exported ${rows} to ${link.download}.`, ...JSON.parse(response.headers.get("X-Notices"))].join(" "));
    } catch (error) {
      say(sentence(error.message));
    }
  });
}
