// Text reaches the page only as text nodes, since error messages can quote other ranks.
const byId = (id) => document.getElementById(id);

function fill(node, attributes, children) {
  Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, value));
  node.append(...children);
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

async function call(path, body) {
  const post = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, { ...post, signal: AbortSignal.timeout(15_000) });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.detail ?? response.statusText);
  return answer;
}

const isElastic = (status) => "place" in status.details;

function drawRing(status, state) {
  const ranks = [...status.peers, { rank: status.rank, state, transport: "this page" }];
  const idOf = (rank) => (status.generation ? status.members[rank] : status.details["member-id"]) ?? "";
  const radius = 85;
  const nodeRadius = Math.min(38, 220 / ranks.length);
  const nodes = ranks.map((peer) => {
    const angle = (2 * Math.PI * peer.rank) / ranks.length;
    const [x, y] = [Math.sin(angle), -Math.cos(angle)];
    const link = peer.transport === "none" ? "" : peer.transport;
    const id = isElastic(status) ? idOf(peer.rank) : "";
    const side = x < -0.01 ? -1 : 1;
    const aside = { x: side * (nodeRadius + 8), class: side < 0 ? "left" : "right" };
    return svg("g", { class: peer.state, id: `rank-${peer.rank}`, transform: `translate(${radius * x} ${radius * y})` },
      svg("circle", { r: nodeRadius }),
      svg("text", { class: "name", y: -6 }, `rank ${peer.rank}`),
      svg("text", { class: "health", y: 11 }, peer.state),
      svg("text", { ...aside, y: id ? 8 : 0 }, link),
      svg("text", { ...aside, class: `${aside.class} member`, y: -8 }, id.length > 10 ? `…${id.slice(-8)}` : id));
  });
  byId("ring").replaceChildren(
    svg("circle", { class: `track ${state === "UP" ? "UP" : "UNKNOWN"}`, r: radius }),
    svg("text", {}, `generation ${status.generation}`),
    ...nodes);
  const { backend, wire } = status.details;
  byId("group-facts").textContent = [backend && `backend ${backend}`, wire && `wire ${wire}`].filter(Boolean).join(" · ");
}

function listChanges(status) {
  const lines = (isElastic(status) ? status.changes : []).map(({ generation, size, joined, left }) => {
    const news = [joined.length && `${joined.join(", ")} joined`, left.length && `${left.join(", ")} left`];
    return html("li", {},
      html("small", {}, `generation ${generation}, size ${size}`), news.filter(Boolean).join("; ") || "the same members");
  });
  // A screen reader would read the list again at each redrawing.
  if (byId("changes").textContent !== lines.map((line) => line.textContent).join("")) byId("changes").replaceChildren(...lines);
}

function stateOf({ downBecause, changing, details }) {
  if (!downBecause) return "UP";
  if (changing) return "CHANGING";
  return details.place === "spare" ? "SPARE" : "DOWN";
}

function drawLoss({ losses, steps, score }) {
  const x = (step) => 36 + (508 * step) / steps;
  const y = (loss) => 220 - 84 * loss;
  const points = losses.map((loss, step) => `${x(step)},${y(loss)}`).join(" ");
  byId("loss").replaceChildren(
    ...[0, 0.5, 1, 1.5, 2, 2.5].flatMap((loss) => [
      svg("line", { x1: x(0), x2: x(steps), y1: y(loss), y2: y(loss) }),
      svg("text", { x: 14, y: y(loss) }, loss.toFixed(1)),
    ]),
    ...[0, 1, 2, 3, 4, 5, 6].map((sixth) => (sixth * steps) / 6)
      .map((step) => svg("text", { x: x(step), y: 238 }, step || "step 0")),
    svg("polygon", { points: `${x(0)},${y(0)} ${points} ${x(Math.max(0, losses.length - 1))},${y(0)}` }),
    svg("polyline", { points }));
  byId("training-facts").textContent = score
    ? `${score.loss.toFixed(5)} · ${score.right} of ${score.heldOut} held-out digits right`
    : `step ${losses.length} of ${steps}`;
}

function showState(state, cause) {
  byId("state").className = byId("state").textContent = state;
  if (byId("cause").textContent !== cause) byId("cause").textContent = cause;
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
  } catch (error) {
    showState("UNKNOWN", `This page's rank does not answer: ${error.message}`);
    const peers = lastStatus?.peers.map((peer) => ({ ...peer, state: "UNKNOWN" }));
    if (peers) drawRing({ ...lastStatus, peers }, "UNKNOWN");
  }
  setTimeout(watchStatus, 500);
}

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
  svg("svg", {},
    svg("title", {}, `${label}: ${(100 * probability).toFixed(1)}%`),
    svg("rect", { width: "100%", height: 76, rx: 3, opacity: 0.5 }),
    svg("rect", { width: "100%", y: 76 * (1 - probability), height: 76 * probability, rx: 3 }),
    svg("text", { x: "50%", y: 88 }, label));

const neighbourCard = ({ digit, distance, rank }) =>
  html("figure", {}, picture(digit),
    html("figcaption", {}, html("b", {}, `rank ${rank}`),
      html("small", {}, `label ${digit.label}`), html("small", {}, `distance ${distance}`)));

async function choose(button, digit) {
  document.querySelector("[aria-pressed=true]")?.setAttribute("aria-pressed", false);
  button.setAttribute("aria-pressed", true);
  byId("verdict").textContent = `row ${digit.row}, whose label is ${digit.label}`;
  const show = async (id, path, render) => {
    const nodes = await call(path, { pixels: digit.pixels, k: 6 })
      .then(render, (error) => [html("p", { class: "error" }, error.message)]);
    if (button.getAttribute("aria-pressed") === "true") byId(id).replaceChildren(...nodes);
  };
  await Promise.all([
    show("prediction", "predict", ({ label, probabilities }) =>
      [picture(digit), html("strong", {}, label), ...probabilities.map(probabilityBar)]),
    show("neighbours", "search", (found) => found.map(neighbourCard)),
  ]);
}

watchStatus();
for (const digit of (await call("digits")).slice(0, 48)) {
  const button = html("button", { "aria-pressed": false }, picture(digit));
  button.addEventListener("click", () => choose(button, digit));
  byId("digits").append(button);
}
byId("digits").firstChild.click();
