import { byId, html, showIfChanged, svg } from "./dom.js";

const RADIUS = 92;
const NODE_RADIUS = 40;

const isElastic = (status) => "place" in status.details;

/** Every rank, also those that this one has not met yet. */
function ranksOf({ rank: own, size, peers, lostRank }, groupState) {
  return Array.from({ length: size }, (_, rank) => {
    // This rank has just answered, so it is not the one that is down.
    if (rank === own) return { rank, state: groupState === "DOWN" ? "UP" : groupState, link: "this page" };
    const peer = peers.find((known) => known.rank === rank);
    // Once a rank is lost the others leave that generation too, but they still run.
    const known = peer && groupState !== "UNKNOWN" && (lostRank ?? rank) === rank;
    return { rank, state: known ? peer.state : "UNKNOWN", link: peer && peer.transport !== "none" ? peer.transport : "" };
  });
}

export function drawRing(status, state) {
  const idOf = (rank) => (status.generation ? status.members[rank] : status.details["member-id"]) ?? "";
  const scale = Math.min(1, 5.5 / status.size);
  const nodes = ranksOf(status, state).map((node) => {
    const angle = (2 * Math.PI * node.rank) / status.size;
    const [x, y] = [RADIUS * Math.sin(angle), -RADIUS * Math.cos(angle)];
    const id = isElastic(status) ? idOf(node.rank) : "";
    return svg("g", { class: node.state, id: `rank-${node.rank}`, transform: `translate(${x} ${y}) scale(${scale})` },
      svg("circle", { r: NODE_RADIUS }),
      svg("text", { class: "name", y: -15 }, `rank ${node.rank}`),
      svg("text", { class: "health", y: 2 }, node.state),
      svg("text", { class: "link", y: 17 }, node.link),
      svg("text", { class: "member", y: (y < -1 ? -1 : 1) * (NODE_RADIUS + 12) }, id.length > 10 ? `…${id.slice(-8)}` : id));
  });
  // With an odd number of ranks none is at the bottom, so the drawing moves down to stay centred.
  byId("ring").setAttribute("viewBox", `-135 ${status.size % 2 ? -165 : -150} 270 300`);
  byId("ring").replaceChildren(
    svg("circle", { class: `track ${state === "UP" ? "UP" : "UNKNOWN"}`, r: RADIUS }),
    svg("text", {}, status.generation ? `generation ${status.generation}` : "not yet formed"),
    ...nodes);
  const { backend, wire } = status.details;
  byId("group-facts").textContent = [backend && `backend ${backend}`, wire && `wire ${wire}`].filter(Boolean).join(" · ");
}

export function listChanges(status) {
  const lines = (isElastic(status) ? status.changes : []).map(({ generation, size, joined, left }) => {
    const news = [joined.length && `${joined.join(", ")} joined`, left.length && `${left.join(", ")} left`];
    return html("li", {},
      html("small", {}, `generation ${generation}, size ${size}`), news.filter(Boolean).join("; ") || "the same members");
  });
  showIfChanged(byId("changes"), ...lines);
}
