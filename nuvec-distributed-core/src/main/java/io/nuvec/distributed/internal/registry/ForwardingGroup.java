package io.nuvec.distributed.internal.registry;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.TypedBuffer;
import java.util.List;

/**
 * Passes every call on to a group chosen for that call. Each method is written out, since a lambda
 * that captured its arguments would allocate.
 */
abstract class ForwardingGroup implements Group {
  /** The group that serves the next call. */
  abstract Group target();

  /** Notes that the caller is about to learn of this failure, and returns it. */
  abstract DistributedException failed(Group target, DistributedException failure);

  @Override
  public final void allReduce(TypedBuffer data, ReduceOp op) {
    Group target = target();
    try {
      target.allReduce(data, op);
    } catch (DistributedException e) {
      throw failed(target, e);
    }
  }

  @Override
  public final void allReduce(TypedBuffer in, TypedBuffer out, ReduceOp op) {
    Group target = target();
    try {
      target.allReduce(in, out, op);
    } catch (DistributedException e) {
      throw failed(target, e);
    }
  }

  @Override
  public final void allSum(float[] data) {
    Group target = target();
    try {
      target.allSum(data);
    } catch (DistributedException e) {
      throw failed(target, e);
    }
  }

  @Override
  public final void allSum(double[] data) {
    Group target = target();
    try {
      target.allSum(data);
    } catch (DistributedException e) {
      throw failed(target, e);
    }
  }

  @Override
  public final void allSum(int[] data) {
    Group target = target();
    try {
      target.allSum(data);
    } catch (DistributedException e) {
      throw failed(target, e);
    }
  }

  @Override
  public final void allSum(long[] data) {
    Group target = target();
    try {
      target.allSum(data);
    } catch (DistributedException e) {
      throw failed(target, e);
    }
  }

  @Override
  public final void allSum(TypedBuffer data) {
    Group target = target();
    try {
      target.allSum(data);
    } catch (DistributedException e) {
      throw failed(target, e);
    }
  }

  @Override
  public final void allMax(TypedBuffer data) {
    Group target = target();
    try {
      target.allMax(data);
    } catch (DistributedException e) {
      throw failed(target, e);
    }
  }

  @Override
  public final void allMin(TypedBuffer data) {
    Group target = target();
    try {
      target.allMin(data);
    } catch (DistributedException e) {
      throw failed(target, e);
    }
  }

  @Override
  public final void allSumFused(List<TypedBuffer> buffers) {
    Group target = target();
    try {
      target.allSumFused(buffers);
    } catch (DistributedException e) {
      throw failed(target, e);
    }
  }

  @Override
  public final void allAverageFused(List<TypedBuffer> buffers) {
    Group target = target();
    try {
      target.allAverageFused(buffers);
    } catch (DistributedException e) {
      throw failed(target, e);
    }
  }

  @Override
  public final void allGather(TypedBuffer in, TypedBuffer out) {
    Group target = target();
    try {
      target.allGather(in, out);
    } catch (DistributedException e) {
      throw failed(target, e);
    }
  }

  @Override
  public final List<byte[]> allGatherBytes(byte[] bytes) {
    Group target = target();
    try {
      return target.allGatherBytes(bytes);
    } catch (DistributedException e) {
      throw failed(target, e);
    }
  }

  @Override
  public final void sumScatter(TypedBuffer in, TypedBuffer out) {
    Group target = target();
    try {
      target.sumScatter(in, out);
    } catch (DistributedException e) {
      throw failed(target, e);
    }
  }

  @Override
  public final void broadcast(TypedBuffer data, int root) {
    Group target = target();
    try {
      target.broadcast(data, root);
    } catch (DistributedException e) {
      throw failed(target, e);
    }
  }

  @Override
  public final void barrier() {
    Group target = target();
    try {
      target.barrier();
    } catch (DistributedException e) {
      throw failed(target, e);
    }
  }

  @Override
  public final void send(TypedBuffer data, int to) {
    Group target = target();
    try {
      target.send(data, to);
    } catch (DistributedException e) {
      throw failed(target, e);
    }
  }

  @Override
  public final void recv(TypedBuffer data, int from) {
    Group target = target();
    try {
      target.recv(data, from);
    } catch (DistributedException e) {
      throw failed(target, e);
    }
  }

  @Override
  public final void sendRecv(TypedBuffer sent, int to, TypedBuffer received, int from) {
    Group target = target();
    try {
      target.sendRecv(sent, to, received, from);
    } catch (DistributedException e) {
      throw failed(target, e);
    }
  }
}
