"""Markdown tables, printed a line at a time because a line can take minutes."""

from .tools import Run


def line(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def table(title: str) -> None:
    print(f"\n### {title}\n")
    line("work", "wall", "CPU", "peak memory", "ARM calls", "written")
    line("---", *["---:"] * 5)


def seconds(value: float) -> str:
    return f"{value * 1000:.1f} ms" if value < 1 else f"{value:.2f} s"


def mebibytes(value: int) -> str:
    return f"{value / (1 << 20):,.1f} MiB"


def show(work: str, run: Run) -> Run:
    cost = run.cost
    wall = seconds(cost.wall) if cost.finished else f"stopped at {cost.wall:.0f} s"
    line(
        work,
        wall,
        seconds(cost.cpu),
        mebibytes(cost.memory),
        f"{run.calls:,}",
        mebibytes(cost.written),
    )
    return run


class Goals:
    """Verdicts, held back until their table is complete."""

    def __init__(self) -> None:
        self.lines: list[str] = []

    def add(self, met: bool, finding: str, goal: str) -> None:
        self.lines.append(f"- {'Met' if met else '**Missed**'}: {finding} (goal: {goal}).")

    def print(self) -> None:
        print("", *self.lines, sep="\n", flush=True)
