/* An MPI library as a peer. Usage: mpi FOLDER */
#include <mpi.h>

#include "sampler.h"

static void barrier(void) { MPI_Barrier(MPI_COMM_WORLD); }

static void call(enum operation operation, float *in, float *out, long count, int root) {
  if (operation == ALL_REDUCE) {
    MPI_Allreduce(MPI_IN_PLACE, in, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
  } else if (operation == ALL_GATHER) {
    MPI_Allgather(in, count, MPI_FLOAT, out, count, MPI_FLOAT, MPI_COMM_WORLD);
  } else if (operation == REDUCE) {
    MPI_Reduce(in, out, count, MPI_FLOAT, MPI_SUM, root, MPI_COMM_WORLD);
  } else if (operation == GATHER) {
    MPI_Gather(in, count, MPI_FLOAT, out, count, MPI_FLOAT, root, MPI_COMM_WORLD);
  } else if (operation == SCATTER) {
    MPI_Scatter(in, count, MPI_FLOAT, out, count, MPI_FLOAT, root, MPI_COMM_WORLD);
  } else if (operation == ALL_TO_ALL) {
    MPI_Alltoall(in, count, MPI_FLOAT, out, count, MPI_FLOAT, MPI_COMM_WORLD);
  } else if (operation == SCAN) {
    MPI_Scan(MPI_IN_PLACE, in, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
  } else if (operation == EXCLUSIVE_SCAN) {
    MPI_Exscan(MPI_IN_PLACE, in, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
  } else if (operation == SUM_SCATTER) {
    int counts[ranks];
    for (int r = 0; r < ranks; r++) counts[r] = count;
    MPI_Reduce_scatter(in, out, counts, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
  } else {
    MPI_Bcast(in, count, MPI_FLOAT, root, MPI_COMM_WORLD);
  }
}

static enum operation named(const char *name) {
  static const char *names[] = {"all-reduce", "all-gather", "broadcast", "reduce",
                                "gather",     "scatter",    "all-to-all", "scan",
                                "exclusive-scan", "sum-scatter"};
  enum operation operation = ALL_REDUCE;
  while (strcmp(name, names[operation]) != 0) require(++operation <= SUM_SCATTER, name);
  return operation;
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  serve(argv[1], named);
  MPI_Finalize();
}
