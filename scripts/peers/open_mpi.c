/* Open MPI as a peer. Usage: open_mpi OPERATION WARM_UP SECONDS SAMPLES BYTES... */
#include <mpi.h>

#include "method.h"

static void barrier(void) { MPI_Barrier(MPI_COMM_WORLD); }

static void all_max(float *values, int count) {
  MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_FLOAT, MPI_MAX, MPI_COMM_WORLD);
}

static void call(enum operation operation, float *in, float *out, long count, int root) {
  if (operation == ALL_REDUCE) {
    MPI_Allreduce(MPI_IN_PLACE, in, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
  } else if (operation == ALL_GATHER) {
    MPI_Allgather(in, count, MPI_FLOAT, out, count, MPI_FLOAT, MPI_COMM_WORLD);
  } else {
    MPI_Bcast(in, count, MPI_FLOAT, root, MPI_COMM_WORLD);
  }
}

int main(int argc, char **argv) {
  static const char *names[] = {"all-reduce", "all-gather", "broadcast"};
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  int status = 2;
  for (enum operation operation = ALL_REDUCE; operation <= BROADCAST; operation++) {
    if (argc > 1 && strcmp(argv[1], names[operation]) == 0) {
      status = run_benchmark(operation, argc - 2, argv + 2);
    }
  }
  MPI_Finalize();
  return status;
}
