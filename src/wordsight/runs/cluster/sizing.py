"""How many workers a cluster gets, and what each of them holds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from wordsight.errors import UsageError
from wordsight.runs.tally import counted

# On more cores than this, a second copy of the models is the better use of them.
USUAL_CORES = 4
WORKER_BYTES = 4_000_000_000

Node = Mapping[str, float]  # Ray's resources: "CPU", "GPU", "memory"


@dataclass(frozen=True)
class WorkerPlan:
    workers: int
    cores: int
    gpus: int = 0
    memory: int = 0  # asked of Ray, to keep workers off nodes that are too small
    waits: bool = False  # for nodes that the cluster does not have yet

    def __str__(self) -> str:
        held = "a GPU" if self.gpus else counted(self.cores, "core")
        text = f"{counted(self.workers, 'worker')} with {held}{' each' * (self.workers > 1)}"
        return text + ", which is more than the cluster has until it grows" * self.waits


def plan_workers(
    nodes: Sequence[Node], workers: int | None, device: str, may_grow: bool
) -> WorkerPlan:
    """All workers are alike. A cluster that `may_grow` is asked for what it lacks."""
    nodes = [node for node in nodes if node.get("CPU", 0) >= 1]
    with_gpus = [node for node in nodes if device != "cpu" and node.get("GPU", 0) >= 1]
    if with_gpus:
        cores = min(int(node["CPU"] // node["GPU"]) for node in with_gpus)
        gpus = sum(int(node["GPU"]) for node in with_gpus)
        return WorkerPlan(workers or gpus, cores, gpus=1, waits=may_grow and (workers or 0) > gpus)
    if device.startswith("cuda"):
        if not may_grow:
            raise UsageError("Ray finds no GPU on this machine: drop --device")
        return WorkerPlan(workers or 1, cores=1, gpus=1, waits=True)  # one core fits any GPU node
    if not nodes:
        return WorkerPlan(workers or 1, USUAL_CORES, memory=WORKER_BYTES, waits=True)
    return _on_cores(nodes, workers, may_grow)


def _on_cores(nodes: Sequence[Node], workers: int | None, may_grow: bool) -> WorkerPlan:
    # Each node's cores, and how many workers its memory holds.
    room = [(int(node["CPU"]), int(node.get("memory", 0) // WORKER_BYTES)) for node in nodes]
    memory = WORKER_BYTES if may_grow and any(most for _, most in room) else 0
    if not memory:  # on one machine, or on small nodes alone, the user's number stands
        room = [(size, workers or max(1, most)) for size, most in room]
    largest = max(size for size, _ in room)

    def fitting(cores: int) -> int:
        return sum(min(size // cores, most) for size, most in room)

    if not workers:
        sizes = {size // max(1, min(size // USUAL_CORES, most)) for size, most in room if most}
        cores = max(sizes, key=lambda each: (each * fitting(each), -abs(each - USUAL_CORES)))
        return WorkerPlan(fitting(cores), cores, memory=memory)
    if cores := next((each for each in range(largest, 0, -1) if fitting(each) >= workers), 0):
        return WorkerPlan(workers, cores, memory=memory)
    if not may_grow:
        return WorkerPlan(workers, 1)
    return WorkerPlan(workers, min(largest, USUAL_CORES), memory=WORKER_BYTES, waits=True)
