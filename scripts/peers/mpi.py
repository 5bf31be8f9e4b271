"""The best MPI: whichever library, version and settings are quickest for a call of a size."""

from dataclasses import dataclass

from . import intel_mpi, open_mpi
from .network import Loopback
from .processes import Unavailable
from .programs import Program


def describe():
    return f"{open_mpi.describe()}; {intel_mpi.describe()}"


@dataclass(frozen=True)
class BestMpi(Program):
    transport: str
    network: Loopback

    def prepare(self):
        if not open_mpi.installations():
            raise Unavailable("Open MPI is missing: install openmpi-bin and libopenmpi-dev")

    def versions(self):
        return open_mpi.defaults(self.transport, self.network)

    def by_load(self, loads, tuning):
        return tuning.quickest({load: self.candidates(load.operation) for load in loads})

    def candidates(self, operation):
        case = self.transport, self.network, operation or self.operation
        return open_mpi.candidates(*case) + intel_mpi.candidates(*case)
