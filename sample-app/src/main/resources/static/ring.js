import { byId, svg } from "./dom.js";
import { membersOf } from "./group.js";

const RADIUS = 84;
const NODE_RADIUS = 38;

export function drawRing(group, state) {
  const members = membersOf(group, state);
  const scale = Math.min(1, 5.5 / members.length);
  const nodes = members.map(({ name, state, link, isLate }, rank) => {
    const angle = (2 * Math.PI * rank) / members.length;
    const place = `translate(${RADIUS * Math.sin(angle)} ${-RADIUS * Math.cos(angle)}) scale(${scale})`;
    return svg("g", { class: isLate ? `${state} late` : state, transform: place },
      svg("circle", { r: NODE_RADIUS }),
      svg("text", { class: "name", y: -15 }, name.length > 7 ? `…${name.slice(-5)}` : name),
      svg("text", { class: "health", y: 2 }, state),
      svg("text", { class: "link", y: 17 }, isLate ? "slowest" : link));
  });
  const ring = byId("ring");
  // With an odd number of members none is at the bottom, so the drawing moves down to stay centred.
  ring.setAttribute("viewBox", `-125 ${members.length % 2 ? -132 : -125} 250 250`);
  ring.setAttribute("aria-label", members.map(({ name, state }) => `${name}: ${state.toLowerCase()}`).join(", "));
  ring.replaceChildren(
    svg("circle", { class: `track ${state === "UP" ? "UP" : "UNKNOWN"}`, r: RADIUS }),
    svg("text", { y: members.length === 3 ? -10 : 0 }, group.generation ? `generation ${group.generation}` : "not yet formed"),
    ...nodes);
  const { backend, wire } = group;
  const late = members.find(({ isLate }) => isLate);
  byId("group-facts").textContent = late
    ? `waits for ${late.name}`
    : [backend, wire && `${wire} wire`].filter(Boolean).join(" · ");
}
