"""Draws a run's throughput and bottleneck over time, from a --log-format json log."""

import dataclasses
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import EngFormatter, PercentFormatter

from .._library import Error

_LIMITS = {
    "workers": "#7fb0d8",
    "intake": "#e69f00",
    "CPU": "#009e73",
    "GPU": "#009e73",
    "disk": "#b0569b",
}
_STAGES = {"intake": _LIMITS["intake"], "reducer": _LIMITS["GPU"], "disk": _LIMITS["disk"]}
_WARNINGS = {"stall": "#d1495b", "lost": "black"}
_NUMBERS = ("elapsed_seconds", "factors_per_second", *(f"{stage}_busy" for stage in _STAGES))
_MOST_LABELS = 8


@dataclasses.dataclass
class _StreamRun:
    """One stream from its opening on. Each report covers the time since the one before."""

    name: str
    start: float
    reports: list[dict[str, Any]]


def _entries(path: Path) -> Iterator[dict[str, Any]]:
    """Skips the program's own output, and a launcher's label in front of a line."""
    with path.open(errors="replace") as lines:
        for line in lines:
            try:
                entry = json.loads(line[line.index("{") :])
            except ValueError:
                continue
            if isinstance(entry.get("time"), int | float) and isinstance(entry.get("event"), str):
                yield entry


def _read(path: Path, stream: str | None) -> tuple[list[_StreamRun], list[dict[str, Any]]]:
    runs: list[_StreamRun] = []
    warnings = []
    running = False
    for entry in _entries(path):
        event = entry["event"]
        if stream is not None and entry.get("stream", stream) != stream:
            continue
        if event in _WARNINGS:
            warnings.append(entry)
        is_report = all(isinstance(entry.get(field), int | float) for field in _NUMBERS)
        if event in ("progress", "close") and is_report:
            if not running:
                start = entry["time"] - entry["elapsed_seconds"]
                runs.append(_StreamRun(str(entry.get("stream")), start, []))
            # The closing report is the whole stream's mean, so it only stands in for others.
            if event == "progress" or not running:
                runs[-1].reports.append(entry)
            running = event == "progress"
        elif event == "open":
            running = False
    if not runs:
        which = "" if stream is None else f" of stream {stream!r}"
        raise Error(f"{path} has no progress report{which}; run with --log-format json")
    return runs, warnings


def draw_run(path: Path, stream: str | None = None) -> Figure:
    runs, warnings = _read(path, stream)
    figure = Figure(figsize=(8.5, 5))
    rate, busy = figure.subplots(2, sharex=True, height_ratios=(3, 2))
    origin = min(run.start for run in runs)
    length = max(run.reports[-1]["time"] for run in runs) - origin
    unit, seconds = ("hours", 3600) if length > 10800 else ("seconds", 1)

    limits: set[str] = set()
    for run in runs:
        elapsed = np.array([0, *(report["elapsed_seconds"] for report in run.reports)])
        edges = (run.start - origin + elapsed) / seconds
        rates = np.array([report["factors_per_second"] for report in run.reports])
        limit_of = np.array([str(report.get("limit")) for report in run.reports])
        for limit in set(limit_of) & set(_LIMITS):
            limits.add(limit)
            shown = np.where(limit_of == limit, rates, 0)
            rate.stairs(shown, edges, fill=True, color=_LIMITS[limit], linewidth=0)
        rate.stairs(rates, edges, color="0.15", linewidth=0.9)
        for stage, tone in _STAGES.items():
            shares = [report[f"{stage}_busy"] for report in run.reports]
            busy.stairs(shares, edges, baseline=None, color=tone, linewidth=1.5)
        if 1 < len(runs) <= _MOST_LABELS:
            middle = (edges[0] + edges[-1]) / 2
            rate.text(middle, 1, run.name, transform=rate.get_xaxis_transform(), ha="center")

    key: list[Any] = [
        Patch(color=tone, label=f"limit: {limit}")
        for limit, tone in _LIMITS.items()
        if limit in limits
    ]
    for event, tone in _WARNINGS.items():
        times = [
            (entry["time"] - origin) / seconds for entry in warnings if entry["event"] == event
        ]
        if times:
            where = rate.get_xaxis_transform()
            key.append(rate.vlines(times, 0, 1, tone, "dotted", label=event, transform=where))
    stages = [Line2D([], [], color=tone, label=stage) for stage, tone in _STAGES.items()]
    for panel, handles in ((rate, key), (busy, stages)):
        panel.legend(handles=handles, loc="upper left", bbox_to_anchor=(1.01, 1))
        panel.grid(axis="y", color="0.92")
        panel.set_axisbelow(True)
    rate.set(ylabel="factors a second", ylim=(0, None), xlim=(0, None))
    rate.yaxis.set_major_formatter(EngFormatter())
    busy.set(ylabel="aggregator busy", xlabel=unit, ylim=(-0.02, 1.03))
    busy.yaxis.set_major_formatter(PercentFormatter(1))
    figure.suptitle(f"{path.name}: throughput and what limits it", fontweight="bold")
    return figure
