"""Draws a scan: each parameter's profile, and contours for each pair."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FixedLocator, MaxNLocator, NullLocator

from .._arrays.host import Doubles
from .._library import Error
from .._options import Op
from .._scan.scan import Scan, has_even_ratios

_MOST_PARAMETERS = 6
_MOST_POINTS = 4000
_LINE, _MARK, _OUTSIDE = "#1f5a96", "#d1495b", "#f1f4f8"
# The share of the probability that a region holds, and its colour; the widest comes first.
_REGIONS = {0.997: "#c6dbef", 0.95: "#6baed6", 0.68: "#2171b5"}
# How far a two-parameter log-likelihood falls to a region's edge, by Wilks's theorem.
_EDGES = [float(np.log1p(-share)) for share in _REGIONS]
_TICKS = {"nbins": 5, "steps": [1, 2, 5, 10], "min_n_ticks": 3}
_WIDE = 50  # From this ratio of its ends on, an axis is marked at powers of ten.
_FLOOR = -1e30  # Stands for the logarithm of a zero product.
_DEPTH = 12.0  # Of a profile's axis, if the grid resolves its peak.


def draw_scan(scan: Scan, names: Sequence[str] | None = None) -> Figure:
    if not np.isfinite(_heights(scan)).any():
        raise Error(f"stream {scan.name!r} has no state to draw: none is stored, or none is finite")
    if names is None:
        names = [name for name in scan.parameters if len(scan.values_of(name)) > 1]
    names = list(dict.fromkeys(names))
    if len(names) > _MOST_PARAMETERS:
        raise Error(f"choose up to {_MOST_PARAMETERS} of {', '.join(names)} with --parameters")
    figure = _draw_corner(scan, names) if names else _draw_states(scan)
    title = f"{scan.attributes['model'] or scan.name}: {len(scan):,} states"
    if not scan.complete:
        title += " (incomplete)" if scan.states is None else f" of {scan.states:,} (incomplete)"
    if scan.op != Op.sum:
        title += f", best log-likelihood {scan.best.result.log_abs:.8g}"
    if failures := np.count_nonzero(_failed_fits(scan)):
        title += f"\n{failures:,} of the fits did not converge, and are crossed out"
    figure.suptitle(title, fontweight="bold")
    return figure


def _heights(scan: Scan) -> Doubles:
    return scan.value if scan.op == Op.sum else scan.log_abs


def _failed_fits(scan: Scan) -> Any:
    """For each state, whether it is a profile's fit whose ln L may be too low."""
    if scan.attributes["model"] != "profile" or "converged" not in scan.outputs:
        return np.zeros(len(scan), np.bool_)
    return scan.outputs["converged"].value == 0


def _cross_out_failed_fits(panel: Any, scan: Scan, name: str, y: Doubles) -> None:
    if (failed := _failed_fits(scan)).any():
        panel.plot(scan.parameters[name][failed], y[failed], "x", color="0.15", markersize=5)


def _draw_line(panel: Any, x: Doubles, y: Doubles) -> None:
    """A long curve becomes the band between the extremes of its runs, which loses no peak."""
    y = np.where(np.isfinite(y), y, np.nan)
    if len(x) <= _MOST_POINTS:
        panel.plot(x, y, color=_LINE, linewidth=1.6, marker="." if len(x) <= 25 else "")
        return
    starts = np.arange(0, len(x), len(x) // _MOST_POINTS)
    low, high = np.fmin.reduceat(y, starts), np.fmax.reduceat(y, starts)
    panel.fill_between(x[starts], low, high, color=_LINE, linewidth=1.6)


def _draw_states(scan: Scan) -> Figure:
    figure = Figure(figsize=(7.5, 4))
    panel = figure.subplots()
    _draw_line(panel, np.arange(len(scan), dtype=np.float64), _heights(scan))
    best = scan.best.state
    panel.plot(best, _heights(scan)[best], "o", color=_MARK, label=f"largest: state {best}")
    panel.set(xlabel="state", ylabel="sum" if scan.op == Op.sum else "log |product|")
    panel.legend()
    return figure


def _draw_corner(scan: Scan, names: list[str]) -> Figure:
    count = len(names)
    side = max(1.9 * count + 0.6, 5.4)
    figure = Figure(figsize=(side, side) if count > 1 else (6.5, 4))
    panels = figure.subplots(count, count, squeeze=False, sharex="col")
    heights = _heights(scan)
    peak = 0.0 if scan.op == Op.sum else float(heights[np.isfinite(heights)].max())
    for row, name in enumerate(names):
        _set_scale(panels[row, row], "x", scan, name)
        panels[row, row].yaxis.set_major_locator(MaxNLocator(**_TICKS))
        _draw_profile(panels[row, row], scan, name, peak)
        for column in range(row):
            _set_scale(panels[row, column], "y", scan, name)
            drawn = _draw_pair(panels[row, column], scan, names[column], name, peak)
            panels[row, column].tick_params(labelleft=column == 0)
            panels[column, row].remove()
        panels[-1, row].set_xlabel(name)
        panels[row, 0].set_ylabel(name)
    panels[0, 0].set_ylabel("largest sum" if scan.op == Op.sum else "log-likelihood - best")
    if count == 1:
        return figure

    key = figure.add_subplot(count, count, count)
    key.axis("off")
    if scan.op == Op.sum:
        figure.colorbar(drawn, cax=key.inset_axes((0.3, 0.1, 0.08, 0.8)), label="largest sum")
    else:
        handles = [
            Line2D([], [], color=_LINE, label="profile"),
            *(
                Patch(color=tone, label=f"{100 * share:g}% region")
                for share, tone in _REGIONS.items()
            ),
            Line2D([], [], color=_MARK, marker="+", linestyle="", label="best state"),
        ]
        key.legend(handles=handles, loc="center")
    return figure


def _set_scale(panel: Any, side: str, scan: Scan, name: str) -> None:
    """A logarithmic axis gets a logarithmic scale, and so do states that are spread like one."""
    values = scan.values_of(name)
    least, most = np.abs(values).min(), np.abs(values).max()
    logarithmic = has_even_ratios(values) and (bool(scan.axes) or most >= _WIDE * least)
    axis = getattr(panel, f"{side}axis")
    if logarithmic:
        set_scale = getattr(panel, f"set_{side}scale")
        if values[0] > 0:
            set_scale("log")
        else:
            set_scale("symlog", linthresh=least)
        axis.set_minor_locator(NullLocator())
        axis.set_major_formatter("{x:g}")
    if logarithmic and most >= _WIDE * least:
        powers = MaxNLocator(4, integer=True).tick_values(np.log10(least), np.log10(most))
        axis.set_major_locator(FixedLocator(np.sign(values[0]) * 10.0**powers))
    else:
        axis.set_major_locator(MaxNLocator(**_TICKS))


def _draw_profile(panel: Any, scan: Scan, name: str, peak: float) -> None:
    values, profile = scan.values_of(name), scan.profile(name) - peak
    if _is_lattice(scan, name):
        _draw_line(panel, values, profile)
    else:
        panel.plot(values, profile, ".", color=_LINE, markersize=2, rasterized=True)
    if len(values) == len(scan):
        _cross_out_failed_fits(panel, scan, name, _heights(scan) - peak)
    best = scan.best.parameters[name]
    panel.axvline(best, color=_MARK, linewidth=0.8, linestyle="--")
    panel.set_title(f"{name} = {best:.6g}")
    panel.margins(x=0)
    if scan.op != Op.sum and np.count_nonzero(profile > -_DEPTH) >= 5 and (profile < -_DEPTH).any():
        panel.set_ylim(-_DEPTH, _DEPTH / 20)


def _is_lattice(scan: Scan, *names: str) -> bool:
    """Whether the states fill a grid in these parameters, unlike scattered samples."""
    if scan.axes:
        return True
    counts = [len(scan.values_of(name)) for name in names]
    return len(scan.parameters) == 1 or (
        max(counts) <= len(scan) / 2 and np.prod(counts, dtype=float) <= len(scan)
    )


def _draw_pair(panel: Any, scan: Scan, across: str, up: str, peak: float) -> Any:
    """Returns what a colour bar would describe."""
    x, y = scan.values_of(across), scan.values_of(up)
    if _is_lattice(scan, across, up) and min(len(x), len(y)) > 1:
        surface = scan.profile(up, across) - peak
        if scan.op == Op.sum:
            drawn = panel.contourf(x, y, np.ma.masked_invalid(surface), levels=12)
        else:
            # A zero product lies outside all regions. NaN stays blank.
            surface = np.ma.masked_invalid(np.clip(surface, _FLOOR, 0))
            levels = [2 * _FLOOR, *_EDGES, 1]
            drawn = panel.contourf(x, y, surface, levels, colors=[_OUTSIDE, *_REGIONS.values()])
            _draw_far_contours(panel, x, y, surface)
    else:
        heights = _heights(scan) - peak
        order = np.argsort(heights)[: np.count_nonzero(~np.isnan(heights))][-10 * _MOST_POINTS :]
        tones = np.array(["#dde1e6", *_REGIONS.values()])[np.searchsorted(_EDGES, heights[order])]
        drawn = panel.scatter(
            scan.parameters[across][order],
            scan.parameters[up][order],
            c=heights[order] if scan.op == Op.sum else tones,
            s=8,
            linewidths=0,
            rasterized=True,
        )
    _cross_out_failed_fits(panel, scan, across, scan.parameters[up])
    best = scan.best.parameters
    panel.plot(best[across], best[up], "+", color=_MARK, markersize=8, markeredgewidth=1.6)
    return drawn


def _draw_far_contours(panel: Any, x: Doubles, y: Doubles, surface: Any) -> None:
    """Lines at falls of 30, 100, 300 and so on, which show the way to the peak of a wide scan."""
    fall = -np.min(surface.data, where=surface.filled(-np.inf) > _FLOOR, initial=0)
    falls = [step * 10.0**power for power in range(1, 30) for step in (3, 10)]
    levels = [-level for level in falls if 1.5 * level < fall][-4:][::-1]
    if levels:
        lines = panel.contour(x, y, surface, levels, colors="0.6", linewidths=0.6, linestyles="-")
        panel.clabel(lines, fmt="%g", fontsize=7, colors="0.4")
