import { call } from "./api.js";
import { byId, errorNote, html, showIfChanged, svg } from "./dom.js";

function picture(digit) {
  const canvas = html("canvas", { width: 8, height: 8, role: "img", "aria-label": `a handwritten ${digit.label}` });
  const pen = canvas.getContext("2d");
  digit.pixels.forEach((ink, i) => {
    pen.fillStyle = `rgb(255 255 255 / ${ink / 16})`;
    pen.fillRect(i % 8, Math.floor(i / 8), 1, 1);
  });
  return canvas;
}

const probabilityBar = (probability, label) =>
  svg("svg", { role: "img" },
    svg("title", {}, `${label}: ${(100 * probability).toFixed(1)}%`),
    svg("rect", { width: "100%", height: 76, rx: 3, opacity: 0.5 }),
    svg("rect", { width: "100%", y: 76 * (1 - probability), height: 76 * probability, rx: 3 }),
    svg("text", { x: "50%", y: 88 }, label));

const neighbourCard = ({ digit, distance, shard }) =>
  html("figure", {}, picture(digit),
    html("figcaption", {}, html("b", {}, `shard ${shard}`),
      html("small", {}, `label ${digit.label}`), html("small", {}, `distance ${distance}`)));

/** Shows one answer about the chosen digit, and never one about an earlier choice. */
class Panel {
  constructor(id, path, waitingText, render) {
    Object.assign(this, { node: byId(id), path, waitingText, render });
  }

  choose(digit) {
    this.node.replaceChildren(html("p", { class: "waiting" }, this.waitingText));
    this.ask(digit);
  }

  async ask(digit) {
    // A search can wait long for its shards, and a browser has only six connections.
    this.latest?.request.abort();
    const question = (this.latest = { digit, request: new AbortController() });
    this.node.setAttribute("aria-busy", true);
    await call(this.path, { pixels: digit.pixels }, question.request.signal)
      .then((answer) => (question.answer = answer), (error) => (question.error = error));
    if (question !== this.latest) return;
    const { answer, error } = question;
    if (error) showIfChanged(this.node, errorNote(error.message + (error.temporary ? "\nThe page will ask again." : "")));
    else this.node.replaceChildren(...this.render(answer, digit));
    this.node.setAttribute("aria-busy", false);
    this.onSettled?.(answer, digit);
  }

  /** Asks again after a temporary error, or if the answer is out of date. */
  refresh(isOutdated = () => false) {
    const { digit, answer, error } = this.latest ?? {};
    if (error?.temporary || (answer && isOutdated(answer))) this.ask(digit);
  }
}

const prediction = new Panel("prediction", "predict", "Waiting for the model…", ({ label, probabilities, step }, digit) => [
  picture(digit),
  html("div", { class: "label" }, html("strong", {}, label), html("small", {}, `at step ${step}`)),
  html("div", { class: "bars" }, ...probabilities.map(probabilityBar)),
]);
prediction.onSettled = showVerdict;
const neighbours = new Panel("neighbours", "search", "Waiting for every shard to answer…", (found) => found.map(neighbourCard));

function showVerdict(answer, { row, label }) {
  showIfChanged(byId("verdict"), `row ${row} has the label ${label}` + (answer ? `, and the model says ${answer.label}` : ""));
}

/** The prediction follows the model as it learns, or is lost in a restart. */
export function refreshAnswers({ losses }) {
  prediction.refresh(({ step }) => step !== losses.length);
  neighbours.refresh();
}

function choose(button, digit) {
  document.querySelector("[aria-pressed=true]")?.setAttribute("aria-pressed", false);
  button.setAttribute("aria-pressed", true);
  showVerdict(undefined, digit);
  prediction.choose(digit);
  neighbours.choose(digit);
}

function digitButton(digit) {
  const button = html("button", { "aria-pressed": false }, picture(digit));
  button.addEventListener("click", () => choose(button, digit));
  return button;
}

export async function loadDigits() {
  try {
    byId("digits").replaceChildren(...(await call("digits")).slice(0, 56).map(digitButton));
    byId("digits").firstChild.click();
  } catch (error) {
    showIfChanged(byId("digits"), errorNote(`The digits did not load. ${error.message}\nThe page will ask again.`));
    setTimeout(loadDigits, 1000);
  }
}
