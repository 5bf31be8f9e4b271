import { byId, html, showIfChanged } from "./dom.js";
import { nameOf } from "./group.js";

function cell({ ready, loading, leaving }, shard) {
  const held = leaving ? "leaving" : "ready";
  const state = ready.includes(shard) ? held : loading.includes(shard) && "loading";
  return html("td", {}, state ? html("i", { class: state, role: "img", "aria-label": state, title: state }) : "");
}

function summary({ count, missing, members }) {
  const loads = members.flatMap(({ loading }) => loading).length;
  if (missing.length) return `${missing.length} of ${count} without a ready copy`;
  return loads ? `all ${count} are served, with ${loads} more to load` : `all ${count} are in place`;
}

/** A row for each member, and a column for each shard. */
export function drawShards(group, state) {
  const shards = group.shards?.digitShards;
  const isStale = ["DOWN", "UNKNOWN", "SPARE"].includes(state);
  byId("shards").classList.toggle("stale", isStale);
  if (!shards) {
    byId("shard-facts").textContent = "none have been given out";
    return showIfChanged(byId("shards"));
  }
  byId("shard-facts").textContent = isStale ? "as last known" : summary(shards);
  const numbers = [...Array(shards.count).keys()];
  showIfChanged(byId("shards"),
    html("tr", {}, html("th", { scope: "col" }, "shard"),
      ...numbers.map((shard) => html("th", { scope: "col", class: shards.missing.includes(shard) ? "missing" : "" }, shard))),
    ...shards.members.map((member) =>
      html("tr", {}, html("th", { scope: "row", title: member.id }, nameOf(group, member.id)),
        ...numbers.map((shard) => cell(member, shard)))));
}
