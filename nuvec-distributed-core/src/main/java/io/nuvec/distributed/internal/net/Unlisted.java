package io.nuvec.distributed.internal.net;

/**
 * A rank's answer to a dial from an address that its list of hosts lacks.
 *
 * @param address as that rank saw it, which behind a NAT the dialler cannot know
 * @param lasting false if a name on the list may yet come to give the address
 */
record Unlisted(String address, boolean lasting) {
  static final String WAY_OUT =
      "List that address, or set a key on every rank: "
          + Access.HOW_TO_SET_A_KEY
          + ". With MLX ranks, which can have no key, "
          + Access.OR_INSECURE;

  /** The refused rank cannot tell whether it has reached its own group. */
  static final String DIALLERS_WAY_OUT =
      WAY_OUT + ". If another group answers there, give this job other ports";

  /** Why a rank has turned this address away, as a clause. */
  String why(int refusingRank) {
    return "rank %s refused a connection from %s, which is not on its list of hosts"
        .formatted(refusingRank, address);
  }
}
