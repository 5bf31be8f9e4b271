import { call } from "./api.js";
import { loadDigits, refreshAnswers } from "./answers.js";
import { byId, showIfChanged } from "./dom.js";
import { drawLoss } from "./loss.js";
import { drawRing, listChanges } from "./ring.js";

function stateOf({ downBecause, changing, details }) {
  if (!downBecause) return "UP";
  if (changing) return "CHANGING";
  return details.place === "spare" ? "SPARE" : "DOWN";
}

function showState(state, cause) {
  byId("state").className = state;
  showIfChanged(byId("state"), state);
  showIfChanged(byId("cause"), cause);
}

let lastStatus;
async function watchStatus() {
  try {
    lastStatus = await call("status");
    const state = stateOf(lastStatus);
    const { downBecause, details: { forming } } = lastStatus;
    const causes = [downBecause, !downBecause?.includes(forming) && forming];
    showState(state, state === "CHANGING" ? "" : causes.filter(Boolean).join("\n"));
    drawRing(lastStatus, state);
    listChanges(lastStatus);
    drawLoss(lastStatus);
    refreshAnswers(lastStatus, state);
  } catch (error) {
    showState("UNKNOWN", `${error.message} The page will ask again.`);
    if (lastStatus) drawRing(lastStatus, "UNKNOWN");
  }
  setTimeout(watchStatus, 500);
}

new ResizeObserver(() => lastStatus && drawLoss(lastStatus)).observe(byId("loss").parentNode);
watchStatus();
loadDigits();
