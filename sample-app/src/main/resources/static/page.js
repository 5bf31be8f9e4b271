import { call } from "./api.js";
import { loadDigits, refreshAnswers } from "./answers.js";
import { listChanges } from "./changes.js";
import { byId, sentence, showIfChanged } from "./dom.js";
import { causeOf, stateOf } from "./group.js";
import { drawLoss } from "./loss.js";
import { drawRing } from "./ring.js";
import { drawShards } from "./shards.js";

let group, training;

function showGroup(state, cause) {
  document.querySelector("header").className = state;
  showIfChanged(byId("state"), state);
  showIfChanged(byId("cause"), cause.split("\n").filter(Boolean).map(sentence).join("\n"));
  if (!group) return;
  drawRing(group, state);
  listChanges(group);
  drawShards(group, state);
}

async function watch() {
  try {
    [group, training] = await Promise.all([call("actuator/nuvec"), call("training")]);
    showGroup(stateOf(group), causeOf(group));
    drawLoss(training);
    refreshAnswers(training);
  } catch (error) {
    showGroup("UNKNOWN", `${error.message} The page will ask again.`);
  } finally {
    setTimeout(watch, 500);
  }
}

new ResizeObserver(() => training && drawLoss(training)).observe(byId("loss").parentNode);
watch();
loadDigits();
