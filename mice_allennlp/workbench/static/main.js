import { address, resumePlace, showView } from "./address.js";
import { call, shareToken } from "./api.js";
import { byId, clearError, reporting } from "./common.js";
import { startReview } from "./review.js";
import { focusText, startTrying } from "./trying.js";

reporting(async () => {
  const model = await call("model");
  shareToken();
  if (model.run) resumePlace(model.run);
  byId("title").textContent = model.run?.title ?? model.title;
  byId("views").hidden = !model.run;
  startTrying(model);
  showView(model.run && address.get("view") !== "try" ? "review" : "try");
  // The review does not take the focus unasked, so what is typed on a new page decides nothing.
  focusText();
  for (const [view, focus] of [["review", () => byId("current").focus()], ["try", focusText]]) {
    byId(`to-${view}`).addEventListener("click", () => {
      clearError();
      showView(view);
      focus();
    });
  }
  if (model.run) await startReview(model.run);
});
