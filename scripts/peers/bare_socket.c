/* One rank of a ring that moves the bytes of an all-reduce, with no arithmetic and no protocol.
 * Usage: bare_socket FOLDER RANK ADDRESS:PORT...
 */
#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <unistd.h>

#include "sampler.h"

/* In place, no more than this is in flight, so that it is still cached when it is overwritten. */
enum { WINDOW = 512 * 1024, CONNECT_ATTEMPTS = 1000 };

static int next, previous;

static long moved(long result, const char *action) {
  require(result >= 0 || errno == EAGAIN, action);
  return result < 0 ? 0 : result;
}

static long send_some(const char *data, long bytes) {
  return bytes > 0 ? moved(send(next, data, bytes, MSG_DONTWAIT), "send") : 0;
}

static long receive_some(char *data, long bytes) {
  if (bytes == 0) return 0;
  long result = recv(previous, data, bytes, MSG_DONTWAIT);
  if (result == 0) errno = ECONNRESET;
  return moved(result == 0 ? -1 : result, "recv");
}

/* Two ranks have a core each, and spin. A byte is received once the one it replaces is sent. */
static void swap(char *data, long bytes) {
  for (long sent = 0, received = 0; received < bytes;) {
    sent += send_some(data + sent, least(bytes, received + WINDOW) - sent);
    received += receive_some(data + received, sent - received);
  }
}

/* Sending never waits for receiving, so only TCP limits the bytes in flight. */
static void stream(const char *in, char *out, long bytes) {
  for (long sent = 0, received = 0; sent < bytes || received < bytes;) {
    struct pollfd ends[] = {{sent < bytes ? next : -1, POLLOUT},
                            {received < bytes ? previous : -1, POLLIN}};
    require(poll(ends, 2, -1) > 0, "poll");
    if (ends[0].revents) sent += send_some(in + sent, bytes - sent);
    if (ends[1].revents) received += receive_some(out + received, bytes - received);
  }
}

static void pass_on(void *in, void *out, long bytes) {
  if (ranks == 2) {
    swap(in, bytes);
  } else {
    stream(in, out, bytes);
  }
}

static void barrier(void) {
  char tokens[2] = {0};
  for (int step = 1; step < ranks; step++) pass_on(tokens, tokens + 1, 1);
}

static void call(enum operation operation, float *in, float *out, long count, int root) {
  pass_on(in, out, count * sizeof(float));
}

static struct sockaddr_in parse(const char *text) {
  char host[16];
  unsigned short port;
  require(sscanf(text, "%15[^:]:%hu", host, &port) == 2, text);
  return (struct sockaddr_in){AF_INET, htons(port), {inet_addr(host)}};
}

static int listen_on(struct sockaddr_in address) {
  int listener = socket(AF_INET, SOCK_STREAM, 0);
  require(bind(listener, (struct sockaddr *)&address, sizeof address) == 0, "bind");
  require(listen(listener, 1) == 0, "listen");
  return listener;
}

static int connect_to(struct sockaddr_in address) {
  for (int attempt = 1;; attempt++) {
    int end = socket(AF_INET, SOCK_STREAM, 0);
    if (connect(end, (struct sockaddr *)&address, sizeof address) == 0) return end;
    require(errno == ECONNREFUSED && attempt < CONNECT_ATTEMPTS, "connect");
    close(end);
    usleep(10000);
  }
}

static enum operation always_pass_on(const char *name) { return PASS_ON; }

int main(int argc, char **argv) {
  char **addresses = argv + 3;
  rank = atoi(argv[2]);
  ranks = argc - 3;
  int listener = listen_on(parse(addresses[rank]));
  next = connect_to(parse(addresses[(rank + 1) % ranks]));
  previous = accept(listener, NULL, NULL);
  require(previous >= 0, "accept");
  /* Two ranks use one connection both ways, so that data carries the acknowledgements. */
  if (ranks == 2) next = previous = rank == 0 ? next : previous;
  require(setsockopt(next, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) == 0, "setsockopt");
  serve(argv[1], always_pass_on);
}
