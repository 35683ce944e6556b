"""How many workers a cluster gets, and what each of them holds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from wordsight.runs.tally import counted

# On more cores than this, a second copy of the models is the better use of them.
USUAL_CORES = 4
WORKER_BYTES = 4e9

Node = Mapping[str, float]  # Ray's resources: "CPU", "GPU", "memory"


@dataclass(frozen=True)
class Crew:
    workers: int
    cores: int
    gpus: int

    def __str__(self) -> str:
        held = "a GPU" if self.gpus else counted(self.cores, "core")
        return f"{counted(self.workers, 'worker')} with {held}{' each' * (self.workers > 1)}"


def plan_crew(nodes: Sequence[Node], workers: int | None, may_use_gpus: bool) -> Crew:
    """All workers are alike, so the node with the least to offer sets their size."""
    nodes = [node for node in nodes if node.get("CPU", 0) >= 1]
    with_gpus = [node for node in nodes if may_use_gpus and node.get("GPU", 0) >= 1]
    if with_gpus:
        cores = min(int(node["CPU"] // node["GPU"]) for node in with_gpus)
        return Crew(workers or sum(int(node["GPU"]) for node in with_gpus), cores, gpus=1)
    if not nodes:  # a cluster that grows on demand
        return Crew(workers or 1, USUAL_CORES, gpus=0)
    sizes = [int(node["CPU"]) for node in nodes]
    if workers:
        fitting = (n for n in range(min(sizes), 0, -1) if sum(s // n for s in sizes) >= workers)
        return Crew(workers, next(fitting, 1), gpus=0)
    room = [max(1, int(node.get("memory", 0) // WORKER_BYTES)) for node in nodes]
    pairs = list(zip(sizes, room, strict=True))
    cores = min(size // max(1, min(size // USUAL_CORES, most)) for size, most in pairs)
    return Crew(sum(min(size // cores, most) for size, most in pairs), cores, gpus=0)
