"""Where ranks run: on loopback, or on hosts that are namespaces with a private network."""

import os
import socket
import subprocess
from contextlib import ExitStack
from dataclasses import dataclass

from . import processes, tools
from .processes import Unavailable

LINE_BITS_PER_SECOND = 1_000_000_000
FIRST_PORT = 32323


@dataclass(frozen=True)
class Loopback:
    ranks: int = 2

    def prepare(self):
        pass

    def places(self, stack):
        """For each rank, the command prefix that enters its host, and its address."""
        with ExitStack() as held:
            bound = [socket.create_server(("127.0.0.1", 0)) for _ in range(self.ranks)]
            ports = [held.enter_context(each).getsockname()[1] for each in bound]
        return [([], f"127.0.0.1:{port}") for port in ports]


@dataclass(frozen=True)
class Hosts:
    """`order` has a letter for each rank's host. Links have a delay, a line rate or neither."""

    order: str
    delay_micros: int = 0
    unlimited: bool = False

    @property
    def ranks(self):
        return len(self.order)

    def prepare(self):
        if os.geteuid() != 0:
            raise Unavailable("making network namespaces needs root")
        tools.require("tc", "iproute2")
        tools.require("nsenter", "util-linux")
        if self.delay_micros:
            tools.c_program("delay_line")

    def places(self, stack):
        hosts = {letter: new_host(stack) for letter in sorted(set(self.order))}
        addresses = {letter: f"10.77.0.{number}" for number, letter in enumerate(hosts, 1)}
        if self.delay_micros:
            join_by_delay_line(hosts.values(), self.delay_micros, stack)
        else:
            join_by_switch(hosts.values(), self.unlimited, stack)
        for letter, host in hosts.items():
            host.run(f"ip address add {addresses[letter]}/24 dev eth0")
            host.run("ip link set eth0 up")
            host.run("ip link set lo up")
            if self.delay_micros:
                # BBR takes a wait for a core as a slow link, and its pacing halves the rate.
                host.run("ip route replace 10.77.0.0/24 dev eth0 congctl reno")
        return [
            (hosts[letter].prefix(), f"{addresses[letter]}:{FIRST_PORT + rank}")
            for rank, letter in enumerate(self.order)
        ]


class Namespace:
    """It lasts while its first process does, which ends with its input, and so with this script."""

    def __init__(self, command, stack):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        process = processes.spawn(["unshare", "--net", "--mount", *command], **pipes)
        stack.enter_context(process)
        # Only once it has spoken is the process sure to have left this machine's own network.
        if not process.stdout.readline():
            raise Unavailable(f"{command[0]} did not start in a new network namespace")
        self.pid = process.pid

    def prefix(self):
        return ["nsenter", "--target", self.pid, "--net", "--mount"]

    def run(self, command):
        processes.output_of(self.prefix() + command.split())


def new_host(stack):
    return Namespace(["sh", "-c", "mount -t tmpfs shm /dev/shm && echo && exec cat"], stack)


def join_by_switch(hosts, unlimited, stack):
    # The bucket holds two of the 64 KiB packets that the kernel hands to a device.
    bucket = f"root tbf rate {LINE_BITS_PER_SECOND}bit burst 128kb latency 50ms"
    switch = new_host(stack)
    switch.run("ip link add name switch up type bridge")
    for port, host in enumerate(hosts):
        switch.run(f"ip link add port{port} type veth peer name eth0 netns {host.pid}")
        switch.run(f"ip link set port{port} master switch up")
        if not unlimited:
            switch.run(f"tc qdisc add dev port{port} {bucket}")
            host.run(f"tc qdisc add dev eth0 {bucket}")


def join_by_delay_line(hosts, micros, stack):
    line = Namespace([tools.c_program("delay_line"), len(hosts), micros], stack)
    for port, host in enumerate(hosts):
        line.run(f"ip link set port{port} netns {host.pid}")
        # The queue is long enough to lose nothing while the delay line waits for a core.
        host.run(f"ip link set port{port} name eth0 txqueuelen 10000")
