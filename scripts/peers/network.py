"""Hosts in network namespaces, on a switch of their own, each held to a line rate."""

import os
import subprocess
from contextlib import ExitStack, contextmanager

from .processes import Failure

LINE_BITS_PER_SECOND = 1_000_000_000


def run(command):
    done = subprocess.run(command.split(), capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise Failure(f"{command}: {done.stderr.strip()}")


@contextmanager
def shaped_hosts(count):
    """Yields the command prefix that enters each host, and each one's address."""
    switch = f"nuvec-{os.getpid()}"
    hosts = [f"{switch}-{rank}" for rank in range(count)]
    # The bucket holds two of the 64 KiB packets that the kernel hands to a device.
    bucket = f"root tbf rate {LINE_BITS_PER_SECOND}bit burst 128kb latency 50ms"
    with ExitStack() as stack:
        for name in [switch, *hosts]:
            run(f"ip netns add {name}")
            stack.callback(run, f"ip netns delete {name}")
        run(f"ip -n {switch} link add name switch up type bridge")
        for rank, host in enumerate(hosts):
            run(f"ip -n {switch} link add port{rank} type veth peer name eth0 netns {host}")
            run(f"ip -n {switch} link set port{rank} master switch up")
            run(f"ip -n {host} address add 10.77.0.{rank + 1}/24 dev eth0")
            run(f"ip -n {host} link set eth0 up")
            run(f"ip -n {host} link set lo up")
            run(f"tc -n {host} qdisc add dev eth0 {bucket}")
            run(f"tc -n {switch} qdisc add dev port{rank} {bucket}")
        prefixes = [["ip", "netns", "exec", host] for host in hosts]
        yield prefixes, [f"10.77.0.{rank + 1}:32323" for rank in range(count)]
