/* A router that holds every packet for a fixed time, for kernels without netem.
 *
 * Usage: delay_line HOSTS MICROSECONDS
 * It makes the TUN devices port0, port1 and so on, prints a line, and runs until its input ends.
 * A packet for an IPv4 address that ends in N leaves by port N - 1.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <linux/if_tun.h>
#include <linux/virtio_net.h>
#include <net/if.h>
#include <poll.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

enum { MAX_HOSTS = 16, SLOTS = 4096, HEADER = sizeof(struct virtio_net_hdr), IP_HEADER = 20 };

struct packet {
  int64_t due;
  long length;
  unsigned char bytes[HEADER + 65536];
};

/* Free packets are a stack, so that the next one to be filled is still in the cache. */
static struct packet packets[SLOTS], *free_packets[SLOTS], *queue[SLOTS];
static long free_count, head, tail;
static struct pollfd ports[MAX_HOSTS + 1];
static int hosts;

static int64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

/* With these offloads TCP hands over 64 KiB at a time, and computes no checksums. */
static int open_port(int number) {
  struct ifreq request = {.ifr_flags = IFF_TUN | IFF_NO_PI | IFF_VNET_HDR};
  snprintf(request.ifr_name, IFNAMSIZ, "port%d", number);
  int port = open("/dev/net/tun", O_RDWR | O_NONBLOCK);
  if (port < 0 || ioctl(port, TUNSETIFF, &request) < 0 ||
      ioctl(port, TUNSETOFFLOAD, TUN_F_CSUM | TUN_F_TSO4) < 0) {
    perror("/dev/net/tun");
    exit(1);
  }
  return port;
}

/* Returns whether there was a packet, and room for it. */
static int take(int port, int64_t delay) {
  if (free_count == 0) return 0;
  struct packet *packet = free_packets[free_count - 1];
  packet->length = read(port, packet->bytes, sizeof packet->bytes);
  if (packet->length < HEADER + IP_HEADER) return 0;
  packet->due = now() + delay;
  queue[tail++ % SLOTS] = free_packets[--free_count];
  return 1;
}

static void deliver_due(void) {
  while (head < tail && queue[head % SLOTS]->due <= now()) {
    struct packet *packet = queue[head++ % SLOTS];
    const unsigned char *ip = packet->bytes + HEADER;
    int host = ip[IP_HEADER - 1] - 1;
    if (ip[0] >> 4 == 4 && host >= 0 && host < hosts) {
      if (write(ports[host].fd, packet->bytes, packet->length) < 0) perror("a packet was lost");
    }
    free_packets[free_count++] = packet;
  }
}

static void wait_for_work(void) {
  int64_t nanos = head < tail ? queue[head % SLOTS]->due - now() : 0;
  if (nanos < 0) nanos = 0;
  struct timespec timeout = {nanos / 1000000000, nanos % 1000000000};
  ppoll(ports, hosts + 1, head < tail ? &timeout : NULL, NULL);
}

int main(int argc, char **argv) {
  if (argc != 3 || (hosts = atoi(argv[1])) < 1 || hosts > MAX_HOSTS) {
    fprintf(stderr, "needs HOSTS, at most %d, and MICROSECONDS\n", MAX_HOSTS);
    return 2;
  }
  int64_t delay = atol(argv[2]) * 1000;
  for (; free_count < SLOTS; free_count++) free_packets[free_count] = &packets[free_count];
  for (int i = 0; i < hosts; i++) ports[i] = (struct pollfd){open_port(i), POLLIN};
  ports[hosts] = (struct pollfd){STDIN_FILENO, POLLIN};
  prctl(PR_SET_TIMERSLACK, 1000);
  puts("ready");
  fflush(stdout);
  while (!ports[hosts].revents) {
    wait_for_work();
    for (int i = 0; i < hosts; i++) {
      /* A few at a time, so that one busy host does not hold up the others. */
      for (int n = 0; n < 8 && ports[i].revents && take(ports[i].fd, delay); n++) continue;
    }
    deliver_due();
  }
}
