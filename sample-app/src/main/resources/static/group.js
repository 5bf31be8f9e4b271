// What the page makes of the starter's /actuator/nuvec.

const isElastic = (group) => "place" in group;

/** In a group of fixed size, a member's id is its rank. */
export const nameOf = (group, id) => (isElastic(group) ? id : `rank ${id}`);

export function stateOf({ error, changing, notReady, place }) {
  if (error) return place === "spare" ? "SPARE" : "DOWN";
  if (changing) return "CHANGING";
  return notReady ? "STARTING" : "UP";
}

/** What is amiss, or nothing. */
export function causeOf({ error, forming, missing, notReady, silent }) {
  if (!error) return silent ?? notReady ?? "";
  // The error tells how the last generation ended. Who is missing may have changed since.
  const cause = missing?.length ? waitingFor(missing) : error.replace(/^[\w.$]+: /, "");
  return forming && !cause.includes(forming) ? `${cause}\nThe last attempt to form it: ${forming}` : cause;
}

const waitingFor = (ranks) =>
  `The group waits for ${new Intl.ListFormat("en").format(ranks.map((rank) => `rank ${rank}`))}.`;

/** Every rank, also those that this one has not met yet. */
export function membersOf(group, state) {
  return Array.from({ length: group.size }, (_, rank) => {
    const id = isElastic(group) ? group.members[rank]?.id ?? group["member-id"] : rank;
    const peer = group.peers.find((known) => known.rank === rank);
    const link = rank === group.rank ? "this page" : peer?.transport.replace(/^none$|\+.*/, "") ?? "";
    const isLate = group.straggler === String(id);
    return { name: nameOf(group, id), state: stateOfMember(group, state, rank, peer), link, isLate };
  });
}

function stateOfMember(group, state, rank, peer) {
  if (["CHANGING", "UNKNOWN", "SPARE"].includes(state)) return state;
  if (rank === group.rank) return "UP";
  if (state !== "DOWN") return peer?.state ?? "UNKNOWN";
  // When a generation ends all its members leave it, but most of them still run.
  const isGone = isElastic(group) ? peer?.state === "FAILED" : group.missing?.includes(rank);
  return isGone ? "MISSING" : "UNKNOWN";
}
