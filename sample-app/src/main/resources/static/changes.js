import { byId, html } from "./dom.js";
import { nameOf } from "./group.js";

const WORDS = { joined: "joined", left: "left cleanly", lost: "was lost" };

const line = (group, { time, member, change, cause }) =>
  html("li", { class: change },
    html("time", { datetime: time }, new Date(time).toLocaleTimeString("en-GB")),
    html("span", {}, html("b", {}, nameOf(group, member)), ` ${WORDS[change]}`),
    ...(change === "lost" && cause ? [html("small", {}, cause)] : []));

/** Newest first. Old lines stay in place, so that a screen reader reads only the new ones. */
export function listChanges(group) {
  const list = byId("changes");
  const lines = (group.changes ?? []).map((change) => line(group, change));
  const isIn = (others, node) => [...others].some((other) => other.isEqualNode(node));
  [...list.children].filter((old) => !isIn(lines, old)).forEach((old) => old.remove());
  list.prepend(...lines.filter((next) => !isIn(list.children, next)).reverse());
}
