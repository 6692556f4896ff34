"""The rows of the benchmark. Each prints one table, and its verdicts on the goals."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from . import policies, stacks, teams
from .report import Goals, seconds, show, table
from .server import LOCATION, serve
from .stacks import GROUP, Resource
from .tools import PARALLEL, Cairn, Peer, Run

# Operations take a tenth of their time on Azure, so that the row takes half a minute.
TIME_SCALE = 0.1


@dataclass(frozen=True)
class Settings:
    cairn: Path
    peers: Path | None
    work: Path
    # Empty for each row's own.
    sizes: Sequence[int]
    shapes: Sequence[str]
    patience: float

    @contextmanager
    def alone(self, stack: Iterable[Resource], *options: str) -> Iterator[Cairn]:
        """cairn with a stack, and a server of its own."""
        with serve(self.cairn, self.work, [GROUP], *options) as server:
            yield Cairn(self.cairn, self.work, server, stack)


def in_turns(one_of_each: Callable[[], list[Run]], most: int, enough: float) -> list[Run]:
    """The middle run of each kind, of up to `most` rounds; fewer after `enough` seconds."""
    rounds = [one_of_each()]
    while len(rounds) < most and sum(run.cost.wall for each in rounds for run in each) < enough:
        rounds.append(one_of_each())
    by_time = (sorted(runs, key=lambda run: run.cost.wall) for runs in zip(*rounds, strict=True))
    return [runs[(len(runs) - 1) // 2] for runs in by_time]


def median(run: Callable[[], Run], most: int = 5) -> Run:
    return in_turns(lambda: [run()], most, enough=10)[0]


def start(settings: Settings) -> None:
    table("Start-up")
    inputs = {"fleetName": "edge", "resourceGroupName": GROUP, "location": LOCATION}
    with settings.alone(
        [Resource("fleet", "azure-native:containerservice:Fleet", inputs)]
    ) as cairn:
        first = show("plan of 1, to create", median(lambda: cairn.run("plan"), 31))
        cairn.apply()
        again = show("plan of 1, no changes", median(cairn.plan, 31))
    goals = Goals()
    wall = max(first.cost.wall, again.cost.wall)
    goals.add(wall < 0.015, f"a plan of one resource takes {seconds(wall)}", "15 ms")
    goals.print()


def peers(settings: Settings) -> None:
    table("Beside OpenTofu and Terraform")
    goals = Goals()
    for size in settings.sizes or [5, 1_000, 10_000]:
        with serve(settings.cairn, settings.work, [GROUP, "tofu", "terraform"]) as server:
            cairn = Cairn(settings.cairn, settings.work, server, stacks.identities(size))
            apply = show(f"apply of {size:,}, cairn", cairn.apply())
            plan = show(f"plan of {size:,}, cairn", median(cairn.plan))
            if not settings.peers:
                continue
            tofu = Peer(settings.peers / "bin/tofu", settings.work, server)
            terraform = Peer(settings.peers / "bin/terraform", settings.work, server)
            applies, plans = run_peers(tofu, terraform, size, settings.patience)
        is_large = size >= 10_000
        if size >= 1_000:
            speed, memory = (25, 0.15) if is_large else (20, None)
            compare(goals, f"apply of {size:,}", apply, applies, speed, memory)
        speed = 200 if size >= 1_000 else 100
        compare(goals, f"plan of {size:,}", plan, plans, speed, 0.25 if is_large else None)
    goals.print()


def run_peers(
    tofu: Peer, terraform: Peer, size: int, patience: float
) -> tuple[list[Run], list[Run]]:
    tofu.declare(size, group="tofu")
    terraform.declare(size, group="terraform")
    first = show(f"apply of {size:,}, OpenTofu", tofu.apply())
    # Terraform rewrites its state at each step, so it is stopped once it cannot be the faster peer.
    second = show(f"apply of {size:,}, Terraform", terraform.apply(max(patience, first.cost.wall)))
    if not second.cost.finished:
        terraform.take_state_of(tofu)
    plans = [
        show(f"plan of {size:,}, OpenTofu", median(tofu.plan)),
        show(f"plan of {size:,}, Terraform", median(terraform.plan)),
    ]
    return [first, second], plans


def compare(
    goals: Goals, work: str, ours: Run, theirs: list[Run], speed: int, memory: float | None = None
) -> None:
    ratio = min(run.cost.wall for run in theirs) / ours.cost.wall
    goals.add(
        ratio >= speed, f"{work} is {ratio:.1f} times as fast as the faster peer's", str(speed)
    )
    if memory:
        share = ours.cost.memory / min(run.cost.memory for run in theirs if run.cost.finished)
        goals.add(
            share <= memory,
            f"{work} takes {share:.0%} of the leaner peer's memory",
            f"{memory:.0%}",
        )


def hosted(settings: Settings) -> None:
    table("The same azurerm, under cairn and under OpenTofu")
    if not settings.peers:
        return
    goals = Goals()
    for size in settings.sizes or [1_000]:
        with serve(settings.cairn, settings.work, [GROUP, "tofu"]) as server:
            cairn = Cairn(settings.cairn, settings.work, server, stacks.classic_identities(size))
            cairn.variables["CAIRN_PLUGIN_DIR"] = str(settings.peers / "plugins")
            # Like OpenTofu's `init`, this hashes the provider.
            show(f"first plan of {size:,} creates, cairn", cairn.run("plan"))
            apply = show(f"apply of {size:,}, cairn", cairn.apply())
            plan = show(f"plan of {size:,}, cairn", median(cairn.plan))
            tofu = Peer(settings.peers / "bin/tofu", settings.work, server)
            tofu.declare(size, group="tofu")
            applies = [show(f"apply of {size:,}, OpenTofu", tofu.apply())]
            plans = [show(f"plan of {size:,}, OpenTofu", median(tofu.plan))]
        compare(goals, f"apply of {size:,}", apply, applies, speed=1)
        compare(goals, f"plan of {size:,}", plan, plans, speed=50)
    goals.print()


def loops(settings: Settings) -> None:
    table("A loop, beside the same resources written out")
    goals = Goals()
    for size in settings.sizes or [10_000]:
        shapes = [stacks.identities(size), [stacks.identity_loop(size)]]
        with settings.alone(shapes[0]) as written, settings.alone(shapes[1]) as looped:
            for cairn in (written, looped):
                cairn.apply()
            runs = in_turns(lambda: [written.plan(), looped.plan()], most=21, enough=20)
        for form, run in zip(["written out", "as a loop"], runs, strict=True):
            show(f"plan of {size:,}, {form}", run)
        share = runs[1].cost.wall / runs[0].cost.wall
        goals.add(share <= 1, f"a loop of {size:,} takes {share:.0%} of the time", "100%")
    goals.print()


def estate(settings: Settings) -> None:
    table("Many projects, beside one")
    goals = Goals()
    for size in settings.sizes or [10_000]:
        with settings.alone(stacks.identities(size)) as one, settings.alone([]) as many:
            (many.folder / "Pulumi.yaml").unlink()
            stacks.write_estate(many.folder, size // 100, 100)
            one.apply()
            show(f"apply --all of {size // 100} projects of 100", many.apply("--all"))
            runs = in_turns(lambda: [one.plan(), many.plan("--all")], most=21, enough=20)
        show(f"plan of {size:,}", runs[0])
        show(f"plan --all of {size // 100} projects of 100", runs[1])
        ratio = runs[1].cost.wall / runs[0].cost.wall
        goals.add(ratio <= 2, f"plan --all takes {ratio:.2f} times as long", "2")
    goals.print()


def policy(settings: Settings) -> None:
    table("Azure Policy")
    goals = Goals()
    with settings.alone(stacks.many_types(1_000)) as cairn:
        policies.write(cairn.folder / "policy", 60)
        options = [("plan",), ("plan", "--policy", "policy")]
        runs = in_turns(lambda: [cairn.run(*each) for each in options], most=21, enough=20)
    for form, run in zip(["no", "60"], runs, strict=True):
        show(f"plan of 1,000 creates under {form} assignments", run)
    added = runs[1].cost.wall - runs[0].cost.wall
    goals.add(added <= 0.2, f"60 assignments add {seconds(added)}", "0.2 s")
    goals.print()


def scaling(settings: Settings) -> None:
    table("Growth")
    goals = Goals()
    sizes = settings.sizes or [1_000, 10_000, 50_000]
    for shape in settings.shapes:
        runs = at_each_size(settings, shape, sizes)
        for work, done in runs.items():
            for size, run in zip(sizes, done, strict=True):
                show(f"{shape}: {work} of {size:,}", run)
        steps = [step for work, done in runs.items() for step in growth(work, sizes, done)]
        if steps:
            factor, what = max(steps)
            goals.add(
                factor <= 1.2, f"{shape}: at worst {factor:.2f} times linear, in {what}", "1.20"
            )
    goals.print()


def at_each_size(settings: Settings, shape: str, sizes: Sequence[int]) -> dict[str, list[Run]]:
    """The sizes take turns, since the machine's speed drifts by more than the goal allows."""
    projects: list[Cairn] = []
    with ExitStack() as servers:

        def apply_anew() -> list[Run]:
            servers.close()
            fresh = (settings.alone(stacks.SHAPES[shape](size)) for size in sizes)
            projects[:] = map(servers.enter_context, fresh)
            return [cairn.apply() for cairn in projects]

        applies = in_turns(apply_anew, most=5, enough=45)
        plans = in_turns(lambda: [cairn.plan() for cairn in projects], most=9, enough=45)
        return {"apply": applies, "plan": plans}


def growth(work: str, sizes: Sequence[int], runs: list[Run]) -> Iterator[tuple[float, str]]:
    """By how much each figure per resource grows from one size to the next."""
    for (small, before), (large, after) in pairwise(zip(sizes, runs, strict=True)):
        for figure, old, new in [
            ("time", before.cost.wall, after.cost.wall),
            ("memory", before.cost.memory, after.cost.memory),
            ("bytes written", before.cost.written, after.cost.written),
        ]:
            if old:
                yield (
                    (new / large) / (old / small),
                    f"{work}'s {figure} from {small:,} to {large:,}",
                )


def latency(settings: Settings) -> None:
    table("At 200 ms a call")
    goals = Goals()
    for size in settings.sizes or [64]:
        with settings.alone(stacks.identities(size), "--latency=200") as cairn:
            run = show(f"apply of {size:,}", cairn.apply())
        share = run.cost.wall / (run.calls * 0.2)
        goals.add(share < 0.25, f"{size:,} take {share:.1%} of the serial time", "25%")
    goals.print()


def operations(settings: Settings) -> None:
    table("Operations that take time")
    goals = Goals()
    times = [
        f"--operation-time=Microsoft.{part.arm_type}={part.seconds * TIME_SCALE * 1000:.0f}"
        for part in stacks.PARTS.values()
    ]
    for size in settings.sizes or [284]:
        with settings.alone(stacks.many_types(size), *times) as cairn:
            run = show(f"apply of {size:,}", cairn.apply())
        bound = lower_bound(size) * TIME_SCALE
        over = run.cost.wall / bound - 1
        goals.add(
            over <= 0.05, f"{size:,} take {over:.1%} more than the bound of {seconds(bound)}", "5%"
        )
    goals.print()


def lower_bound(size: int) -> float:
    """The critical path, or all the work over the parallelism, whichever is longer."""
    ends: dict[str, float] = {}
    work = 0.0
    for resource, part in stacks.applications(size):
        ends[resource.key] = part.seconds + max(
            (ends[key] for key in resource.depends_on), default=0
        )
        work += part.seconds
    return max(*ends.values(), work / PARALLEL)


def buckets(settings: Settings) -> None:
    table("Under Azure's token buckets")
    goals = Goals()
    for size in settings.sizes or [1_000]:
        with settings.alone(stacks.identities(size), "--throttle") as cairn:
            run = show(f"apply of {size:,}", cairn.apply())
        # One write each, from a bucket of 200 that gains 10 a second. Reads are less scarce.
        if (bound := (size - 200) / 10) > 0:
            over = run.cost.wall / bound - 1
            goals.add(
                over <= 0.15,
                f"{size:,} take {over:.1%} more than the bound of {seconds(bound)}",
                "15%",
            )
        refused = run.counts["throttled"] / run.calls
        goals.add(refused < 0.01, f"{refused:.2%} of the calls are answered 429", "1%")
    goals.print()


def refresh(settings: Settings) -> None:
    table("Refresh of a mixed estate under Azure's token buckets")
    goals = Goals()
    for count in [max(size // teams.SIZE, 1) for size in settings.sizes] or [30]:
        size = count * teams.SIZE
        data = f"--data={tempfile.mkdtemp(dir=settings.work)}"
        with serve(settings.cairn, settings.work, [], data) as server:
            cairn = Cairn(settings.cairn, settings.work, server, teams.estate(count))
            cairn.apply()
        port = f"--port={server.host.rpartition(':')[2]}"
        with serve(settings.cairn, settings.work, [], data, port, "--throttle") as again:
            cairn.aim_at(again)
            run = show(f"plan --refresh of {size:,} in {count} teams", cairn.plan("--refresh"))
        share = run.counts["reads"] / size
        goals.add(share <= 0.35, f"{size:,} take {share:.2f} reads a resource", "0.35")
    goals.print()


ROWS = {
    row.__name__: row
    for row in [
        start,
        peers,
        hosted,
        loops,
        estate,
        policy,
        scaling,
        latency,
        operations,
        buckets,
        refresh,
    ]
}
