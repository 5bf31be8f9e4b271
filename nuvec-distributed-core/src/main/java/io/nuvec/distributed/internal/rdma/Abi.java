package io.nuvec.distributed.internal.rdma;

/**
 * Every size, offset and constant that we take from {@code infiniband/verbs.h}, for 64-bit systems.
 * A test compiles {@code verbs-probe.c} against the installed header and compares each of them.
 */
final class Abi {
  /**
   * The bytes that we give each struct of attributes, zeroed. Newer headers add fields at the end,
   * so their sizes below are the least that we need, and may grow to this.
   */
  static final int STRUCT_ROOM = 512;

  static final int CONTEXT_POLL_CQ = 96;
  static final int CONTEXT_POST_SEND = 208;
  static final int CONTEXT_POST_RECV = 216;

  static final int QP_NUM = 52;
  static final int MR_LKEY = 36;
  static final int GID_SIZE = 16;

  static final int GID_ENTRY_SIZE = 32;
  static final int GID_ENTRY_TYPE = 24;
  static final int IBV_GID_TYPE_ROCE_V2 = 2;

  static final int PORT_ATTR_SIZE = 52;
  static final int PORT_ATTR_STATE = 0;
  static final int PORT_ATTR_GID_TBL_LEN = 12;
  static final int PORT_ATTR_LID = 34;

  static final int INIT_ATTR_SIZE = 64;
  static final int INIT_ATTR_SEND_CQ = 8;
  static final int INIT_ATTR_RECV_CQ = 16;
  static final int INIT_ATTR_CAP = 32;
  static final int INIT_ATTR_QP_TYPE = 52;

  static final int CAP_MAX_SEND_WR = 0;
  static final int CAP_MAX_RECV_WR = 4;
  static final int CAP_MAX_SEND_SGE = 8;
  static final int CAP_MAX_RECV_SGE = 12;

  static final int ATTR_SIZE = 144;
  static final int ATTR_QP_STATE = 0;
  static final int ATTR_PATH_MTU = 8;
  static final int ATTR_RQ_PSN = 20;
  static final int ATTR_SQ_PSN = 24;
  static final int ATTR_DEST_QP_NUM = 28;
  static final int ATTR_ACCESS_FLAGS = 32;
  static final int ATTR_CAP = 36;
  static final int ATTR_AH_DGID = 56;
  static final int ATTR_AH_SGID_INDEX = 76;
  static final int ATTR_AH_HOP_LIMIT = 77;
  static final int ATTR_AH_DLID = 80;
  static final int ATTR_AH_IS_GLOBAL = 85;
  static final int ATTR_AH_PORT_NUM = 86;
  static final int ATTR_MIN_RNR_TIMER = 128;
  static final int ATTR_PORT_NUM = 129;
  static final int ATTR_TIMEOUT = 130;
  static final int ATTR_RETRY_CNT = 131;
  static final int ATTR_RNR_RETRY = 132;

  static final int SGE_SIZE = 16;
  static final int SGE_ADDR = 0;
  static final int SGE_LENGTH = 8;
  static final int SGE_LKEY = 12;

  // Requests to send and to receive start with the same four fields.
  static final int WR_ID = 0;
  static final int WR_NEXT = 8;
  static final int WR_SG_LIST = 16;
  static final int WR_NUM_SGE = 24;
  static final int RECV_WR_SIZE = 32;
  static final int SEND_WR_SIZE = 128;
  static final int SEND_WR_OPCODE = 28;
  static final int SEND_WR_SEND_FLAGS = 32;

  static final int WC_SIZE = 48;
  static final int WC_WR_ID = 0;
  static final int WC_STATUS = 8;
  static final int WC_BYTE_LEN = 20;

  static final int IBV_PORT_DOWN = 1;
  static final int IBV_PORT_INIT = 2;
  static final int IBV_PORT_ARMED = 3;
  static final int IBV_PORT_ACTIVE = 4;

  static final int IBV_ACCESS_LOCAL_WRITE = 1;
  static final int IBV_ACCESS_REMOTE_WRITE = 2;
  static final int IBV_ACCESS_REMOTE_READ = 4;

  static final int IBV_QPT_RC = 2;
  static final int IBV_QPT_UC = 3;
  static final int IBV_QPS_INIT = 1;
  static final int IBV_QPS_RTR = 2;
  static final int IBV_QPS_RTS = 3;
  static final int IBV_MTU_1024 = 3;

  static final int IBV_QP_STATE = 1;
  static final int IBV_QP_ACCESS_FLAGS = 1 << 3;
  static final int IBV_QP_PKEY_INDEX = 1 << 4;
  static final int IBV_QP_PORT = 1 << 5;
  static final int IBV_QP_AV = 1 << 7;
  static final int IBV_QP_PATH_MTU = 1 << 8;
  static final int IBV_QP_TIMEOUT = 1 << 9;
  static final int IBV_QP_RETRY_CNT = 1 << 10;
  static final int IBV_QP_RNR_RETRY = 1 << 11;
  static final int IBV_QP_RQ_PSN = 1 << 12;
  static final int IBV_QP_MAX_QP_RD_ATOMIC = 1 << 13;
  static final int IBV_QP_MIN_RNR_TIMER = 1 << 15;
  static final int IBV_QP_SQ_PSN = 1 << 16;
  static final int IBV_QP_MAX_DEST_RD_ATOMIC = 1 << 17;
  static final int IBV_QP_CAP = 1 << 19;
  static final int IBV_QP_DEST_QPN = 1 << 20;

  static final int IBV_WR_SEND = 2;
  static final int IBV_SEND_SIGNALED = 2;

  static final int IBV_WC_SUCCESS = 0;
  static final int IBV_WC_LOC_LEN_ERR = 1;
  static final int IBV_WC_LOC_PROT_ERR = 4;
  static final int IBV_WC_WR_FLUSH_ERR = 5;
  static final int IBV_WC_RETRY_EXC_ERR = 12;

  private Abi() {}
}
