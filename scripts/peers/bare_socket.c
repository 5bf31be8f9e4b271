/* Two processes swap a buffer over one loopback socket: the bytes that a two-rank all-reduce moves,
 * with no arithmetic and no protocol. Usage: bare_socket WARM_UP SECONDS SAMPLES BYTES...
 */
#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <sys/wait.h>
#include <unistd.h>

#include "method.h"

/* No more than this is in flight, so that it is still in the cache when it is overwritten. */
enum { WINDOW = 512 * 1024 };

static int peer;

static long checked(long result, const char *action) {
  if (result < 0 && errno != EAGAIN) {
    perror(action);
    exit(1);
  }
  return result < 0 ? 0 : result;
}

/* In place: a byte is received only once the one it replaces has been sent. */
static void swap(void *buffer, long bytes) {
  char *data = buffer;
  for (long sent = 0, received = 0; received < bytes;) {
    long sendable = least(bytes, received + WINDOW) - sent;
    if (sendable > 0) sent += checked(send(peer, data + sent, sendable, MSG_DONTWAIT), "send");
    if (sent == received) continue;
    long read = recv(peer, data + received, sent - received, MSG_DONTWAIT);
    if (read == 0) {
      fprintf(stderr, "the other process ended\n");
      exit(1);
    }
    received += checked(read, "recv");
  }
}

static void barrier(void) {
  char token = 0;
  swap(&token, 1);
}

static void all_max(float *values, int count) {
  float other[count];
  memcpy(other, values, sizeof other);
  swap(other, sizeof other);
  for (int i = 0; i < count; i++) values[i] = other[i] > values[i] ? other[i] : values[i];
}

static void call(enum operation operation, float *in, float *out, long count, int root) {
  swap(in, count * sizeof(float));
}

int main(int argc, char **argv) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  socklen_t length = sizeof address;
  int listener = checked(socket(AF_INET, SOCK_STREAM, 0), "socket");
  checked(bind(listener, (struct sockaddr *)&address, length), "bind");
  checked(listen(listener, 1), "listen");
  checked(getsockname(listener, (struct sockaddr *)&address, &length), "getsockname");
  int ends[2] = {checked(socket(AF_INET, SOCK_STREAM, 0), "socket")};
  checked(connect(ends[0], (struct sockaddr *)&address, length), "connect");
  ends[1] = checked(accept(listener, NULL, NULL), "accept");

  ranks = 2;
  pid_t child = fork();
  if (child < 0) {
    perror("fork");
    return 1;
  }
  rank = child == 0;
  peer = ends[rank];
  close(ends[1 - rank]);
  checked(setsockopt(peer, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)), "setsockopt");
  int status = run_benchmark(SWAP, argc - 1, argv + 1);
  int child_status = 0;
  if (rank == 0) wait(&child_status);
  return status != 0 || child_status != 0;
}
