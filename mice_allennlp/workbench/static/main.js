import { byId, call, reporting } from "./common.js";
import { startReview } from "./review.js";
import { startTrying } from "./trying.js";

reporting(async () => {
  const model = await call("model");
  byId("title").textContent = model.title;
  byId("try").hidden = false;
  const tryRecord = startTrying(model);
  if (model.run?.edits) await startReview(model.run, tryRecord);
});
