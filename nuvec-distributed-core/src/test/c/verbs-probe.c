/* Prints what the installed header says of each constant in the Java class Abi. */
#include <infiniband/verbs.h>
#include <stddef.h>
#include <stdio.h>

#define SHOW(name, value) printf("%s %ld\n", name, (long)(value))
#define CONSTANT(name) SHOW(#name, name)
#define SIZE(name, type) SHOW(#name, sizeof(type))

/* A field whose width is not the one that Java reads or writes shows as -1. */
#define OFFSET(type, field, width) \
  (sizeof(((struct type *)0)->field) == (width) ? (long)offsetof(struct type, field) : -1)
#define FIELD(name, type, field, width) SHOW(#name, OFFSET(type, field, width))
#define REQUEST_FIELD(name, field, width)                                       \
  SHOW(#name, OFFSET(ibv_send_wr, field, width) == OFFSET(ibv_recv_wr, field, width) \
                  ? OFFSET(ibv_send_wr, field, width)                           \
                  : -1)

int main(void) {
  FIELD(CONTEXT_POLL_CQ, ibv_context, ops.poll_cq, 8);
  FIELD(CONTEXT_POST_SEND, ibv_context, ops.post_send, 8);
  FIELD(CONTEXT_POST_RECV, ibv_context, ops.post_recv, 8);

  FIELD(QP_NUM, ibv_qp, qp_num, 4);
  FIELD(MR_LKEY, ibv_mr, lkey, 4);
  SIZE(GID_SIZE, union ibv_gid);

#ifndef __APPLE__ /* Only Linux is asked for the type of a GID. */
  SIZE(GID_ENTRY_SIZE, struct ibv_gid_entry);
  FIELD(GID_ENTRY_TYPE, ibv_gid_entry, gid_type, 4);
  CONSTANT(IBV_GID_TYPE_ROCE_V2);
#endif

  SIZE(PORT_ATTR_SIZE, struct ibv_port_attr);
  FIELD(PORT_ATTR_STATE, ibv_port_attr, state, 4);
  FIELD(PORT_ATTR_GID_TBL_LEN, ibv_port_attr, gid_tbl_len, 4);
  FIELD(PORT_ATTR_LID, ibv_port_attr, lid, 2);

  SIZE(INIT_ATTR_SIZE, struct ibv_qp_init_attr);
  FIELD(INIT_ATTR_SEND_CQ, ibv_qp_init_attr, send_cq, 8);
  FIELD(INIT_ATTR_RECV_CQ, ibv_qp_init_attr, recv_cq, 8);
  FIELD(INIT_ATTR_CAP, ibv_qp_init_attr, cap, sizeof(struct ibv_qp_cap));
  FIELD(INIT_ATTR_QP_TYPE, ibv_qp_init_attr, qp_type, 4);

  FIELD(CAP_MAX_SEND_WR, ibv_qp_cap, max_send_wr, 4);
  FIELD(CAP_MAX_RECV_WR, ibv_qp_cap, max_recv_wr, 4);
  FIELD(CAP_MAX_SEND_SGE, ibv_qp_cap, max_send_sge, 4);
  FIELD(CAP_MAX_RECV_SGE, ibv_qp_cap, max_recv_sge, 4);

  SIZE(ATTR_SIZE, struct ibv_qp_attr);
  FIELD(ATTR_QP_STATE, ibv_qp_attr, qp_state, 4);
  FIELD(ATTR_PATH_MTU, ibv_qp_attr, path_mtu, 4);
  FIELD(ATTR_RQ_PSN, ibv_qp_attr, rq_psn, 4);
  FIELD(ATTR_SQ_PSN, ibv_qp_attr, sq_psn, 4);
  FIELD(ATTR_DEST_QP_NUM, ibv_qp_attr, dest_qp_num, 4);
  FIELD(ATTR_ACCESS_FLAGS, ibv_qp_attr, qp_access_flags, 4);
  FIELD(ATTR_CAP, ibv_qp_attr, cap, sizeof(struct ibv_qp_cap));
  FIELD(ATTR_AH_DGID, ibv_qp_attr, ah_attr.grh.dgid, 16);
  FIELD(ATTR_AH_SGID_INDEX, ibv_qp_attr, ah_attr.grh.sgid_index, 1);
  FIELD(ATTR_AH_HOP_LIMIT, ibv_qp_attr, ah_attr.grh.hop_limit, 1);
  FIELD(ATTR_AH_DLID, ibv_qp_attr, ah_attr.dlid, 2);
  FIELD(ATTR_AH_IS_GLOBAL, ibv_qp_attr, ah_attr.is_global, 1);
  FIELD(ATTR_AH_PORT_NUM, ibv_qp_attr, ah_attr.port_num, 1);
  FIELD(ATTR_MIN_RNR_TIMER, ibv_qp_attr, min_rnr_timer, 1);
  FIELD(ATTR_PORT_NUM, ibv_qp_attr, port_num, 1);
  FIELD(ATTR_TIMEOUT, ibv_qp_attr, timeout, 1);
  FIELD(ATTR_RETRY_CNT, ibv_qp_attr, retry_cnt, 1);
  FIELD(ATTR_RNR_RETRY, ibv_qp_attr, rnr_retry, 1);

  SIZE(SGE_SIZE, struct ibv_sge);
  FIELD(SGE_ADDR, ibv_sge, addr, 8);
  FIELD(SGE_LENGTH, ibv_sge, length, 4);
  FIELD(SGE_LKEY, ibv_sge, lkey, 4);

  REQUEST_FIELD(WR_ID, wr_id, 8);
  REQUEST_FIELD(WR_NEXT, next, 8);
  REQUEST_FIELD(WR_SG_LIST, sg_list, 8);
  REQUEST_FIELD(WR_NUM_SGE, num_sge, 4);
  SIZE(RECV_WR_SIZE, struct ibv_recv_wr);
  SIZE(SEND_WR_SIZE, struct ibv_send_wr);
  FIELD(SEND_WR_OPCODE, ibv_send_wr, opcode, 4);
  FIELD(SEND_WR_SEND_FLAGS, ibv_send_wr, send_flags, 4);

  SIZE(WC_SIZE, struct ibv_wc);
  FIELD(WC_WR_ID, ibv_wc, wr_id, 8);
  FIELD(WC_STATUS, ibv_wc, status, 4);
  FIELD(WC_BYTE_LEN, ibv_wc, byte_len, 4);

  CONSTANT(IBV_PORT_DOWN);
  CONSTANT(IBV_PORT_INIT);
  CONSTANT(IBV_PORT_ARMED);
  CONSTANT(IBV_PORT_ACTIVE);
  CONSTANT(IBV_ACCESS_LOCAL_WRITE);
  CONSTANT(IBV_ACCESS_REMOTE_WRITE);
  CONSTANT(IBV_ACCESS_REMOTE_READ);
  CONSTANT(IBV_QPT_RC);
  CONSTANT(IBV_QPT_UC);
  CONSTANT(IBV_QPS_INIT);
  CONSTANT(IBV_QPS_RTR);
  CONSTANT(IBV_QPS_RTS);
  CONSTANT(IBV_MTU_1024);
  CONSTANT(IBV_QP_STATE);
  CONSTANT(IBV_QP_ACCESS_FLAGS);
  CONSTANT(IBV_QP_PKEY_INDEX);
  CONSTANT(IBV_QP_PORT);
  CONSTANT(IBV_QP_AV);
  CONSTANT(IBV_QP_PATH_MTU);
  CONSTANT(IBV_QP_TIMEOUT);
  CONSTANT(IBV_QP_RETRY_CNT);
  CONSTANT(IBV_QP_RNR_RETRY);
  CONSTANT(IBV_QP_RQ_PSN);
  CONSTANT(IBV_QP_MAX_QP_RD_ATOMIC);
  CONSTANT(IBV_QP_MIN_RNR_TIMER);
  CONSTANT(IBV_QP_SQ_PSN);
  CONSTANT(IBV_QP_MAX_DEST_RD_ATOMIC);
  CONSTANT(IBV_QP_CAP);
  CONSTANT(IBV_QP_DEST_QPN);
  CONSTANT(IBV_WR_SEND);
  CONSTANT(IBV_SEND_SIGNALED);
  CONSTANT(IBV_WC_SUCCESS);
  CONSTANT(IBV_WC_LOC_LEN_ERR);
  CONSTANT(IBV_WC_LOC_PROT_ERR);
  CONSTANT(IBV_WC_WR_FLUSH_ERR);
  CONSTANT(IBV_WC_RETRY_EXC_ERR);
  return 0;
}
