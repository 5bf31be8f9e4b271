"""Open MPI as a peer, at each size with the quickest of several settings."""

import json
import math
import os
import sys
from dataclasses import dataclass, replace

from .processes import run_all
from .programs import BUILD, compile_c, require

CHOICES = BUILD / "open-mpi-settings.json"

# A setting must win by this much, or noise would split the sizes over needless launches.
MARGIN = 0.95
TRIALS = 3

TRANSPORTS = {
    "tcp": {"btl": "self,tcp", "btl_tcp_if_include": "127.0.0.1/8"},
    "shm": {"btl": "self,vader"},
}
EAGER = {
    "tcp": {"btl_tcp_eager_limit": 2**21, "btl_tcp_max_send_size": 2**21},
    "shm": {"btl_vader_eager_limit": 32768, "btl_vader_single_copy_mechanism": "none"},
}


def candidates(transport, operation):
    """Settings by name. By default a large all-reduce allocates, and faults in, a whole buffer."""
    found = {"default": {}, "eager": EAGER[transport]}
    if operation == "all-reduce":
        forced = {"coll_tuned_use_dynamic_rules": 1}
        segmented = forced | {
            "coll_tuned_allreduce_algorithm": "segmented_ring",
            "coll_tuned_allreduce_algorithm_segmentsize": 2**18,
        }
        doubling = forced | {"coll_tuned_allreduce_algorithm": "recursive_doubling"}
        found["segmented ring"] = segmented
        found["segmented ring, eager"] = segmented | EAGER[transport]
        found["recursive doubling, eager"] = doubling | EAGER[transport]
    return found


@dataclass(frozen=True)
class OpenMpi:
    sizes: tuple[int, ...]
    transport: str = "tcp"
    ranks: int = 2
    operation: str = "all-reduce"
    is_ours = False

    def __str__(self):
        return f"Open MPI ({self.operation}, {self.ranks} ranks, {self.transport})"

    def prepare(self, options):
        require("mpirun", "openmpi-bin")
        require("mpicc", "libopenmpi-dev")
        compile_c("mpicc", "open_mpi")
        if options.open_mpi == "default":
            return
        kept = load_choices()
        retune = options.open_mpi == "retune"
        untuned = [size for size in self.sizes if retune or self.key(size) not in kept]
        if untuned:
            CHOICES.write_text(json.dumps(kept | self.tune(untuned, options), indent=1))

    def tune(self, sizes, options):
        brief = replace(options, warm_up=0.02, seconds=0.06)
        names = list(candidates(self.transport, self.operation))
        micros = {(name, size): math.inf for name in names for size in sizes}
        # Noise only adds time, so a setting is judged by its best trial.
        for name in names * TRIALS:
            print(f"tuning {self}: {name}", file=sys.stderr, flush=True)
            for size, row in zip(sizes, self.launch(name, sizes, brief)):
                micros[name, size] = min(micros[name, size], row["medianMicros"])
        best = dict.fromkeys(sizes, names[0])
        for name, size in micros:
            if micros[name, size] < MARGIN * micros[best[size], size]:
                best[size] = name
        return {self.key(size): name for size, name in best.items()}

    def run(self, options):
        kept = {} if options.open_mpi == "default" else load_choices()
        chosen = {size: kept.get(self.key(size), "default") for size in self.sizes}
        rows = {}
        for name in dict.fromkeys(chosen.values()):
            sizes = [size for size in chosen if chosen[size] == name]
            rows.update(zip(sizes, self.launch(name, sizes, options)))
        return {"rows": [rows[size] for size in self.sizes]}

    def launch(self, name, sizes, options):
        crowded = self.ranks > len(os.sched_getaffinity(0))
        command = ["mpirun", "-n", self.ranks, "--oversubscribe"]
        command += ["--bind-to", "none" if crowded else "hwthread"]
        if os.geteuid() == 0:
            command.append("--allow-run-as-root")
        settings = {"pml": "ob1", "oob_tcp_if_include": "lo", "mpi_yield_when_idle": int(crowded)}
        settings |= TRANSPORTS[self.transport] | candidates(self.transport, self.operation)[name]
        for setting in settings.items():
            command += ["--mca", *setting]
        command += [BUILD / "open_mpi", self.operation, *options.timing(), *sizes]
        return [row | {"settings": name} for row in run_all([(command, {})])["rows"]]

    def key(self, size):
        return f"{self.operation} {self.ranks} {self.transport} {size}"


def load_choices():
    return json.loads(CHOICES.read_text()) if CHOICES.exists() else {}
