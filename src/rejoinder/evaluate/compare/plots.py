"""The figures of both papers, drawn from a report. One that has no data is None."""

import io
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, Literal

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from rejoinder.evaluate.compare.comparison import Report, RunInfo
from rejoinder.evaluate.compare.tables import HUMAN, label
from rejoinder.evaluate.scores.registry import all_scores

Plot = Callable[[Report], Figure | None]

PRETRAINED = "-pretrained"  # ends the name of a system that differs from another in that alone
_WIDTH = 10
_BLUE, _PALE, _GREY, _AMBER, _RED = "#3572a5", "#a9c7e3", "#999999", "#dd9900", "#cc3333"
_STYLE: dict[Any, Any] = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 11,
    "figure.constrained_layout.use": True,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "rejoinder",  # the same report gives the same bytes
    "text.parse_math": False,
}


def render(plot: Plot, report: Report, kind: Literal["svg", "png"]) -> bytes:
    """Empty if there is nothing to draw."""
    with mpl.rc_context(_STYLE):
        image = io.BytesIO()
        if figure := plot(report):
            figure.savefig(image, format=kind, metadata={"Date": None})
        return image.getvalue()


def history_lengths(report: Report) -> Figure | None:
    """Thesis figure 6.1."""
    if not (counts := report.get("history_lengths")):
        return None
    figure = Figure((_WIDTH, 3))
    axes, turns = figure.subplots(), np.arange(len(counts))
    axes.bar(turns, counts, color=_BLUE)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    mean = np.average(turns, weights=counts)
    axes.set(xlabel=f"Turns of history (mean {mean:.2f})", ylabel="Samples")
    return figure


def distinct_ngrams(report: Report) -> Figure | None:
    """Thesis figure 7.1."""
    panels = {"distinct_1": "Words", "distinct_2": "Bigrams", "distinct_3": "Trigrams"}
    return _bars(report, panels, one_scale=True)


def type_token_ratio(report: Report) -> Figure | None:
    """Thesis figure 7.2. The ratio falls with length, so that is beside it."""
    return _bars(report, {"type_token_ratio": "Type-token ratio", "length": "Length in tokens"})


def _bars(report: Report, panels: Mapping[str, str], one_scale: bool = False) -> Figure | None:
    every = report["systems"] | {HUMAN: report.get("human", {})}
    systems = {name: scores for name, scores in every.items() if panels.keys() <= scores.keys()}
    if not systems:
        return None
    figure = Figure((_WIDTH, 0.8 + 0.3 * len(systems)))
    colours = [_colour(report, name) for name in systems]
    grid = figure.subplots(1, len(panels), sharex=one_scale, sharey=True)
    for axes, (score, title) in zip(grid, panels.items(), strict=True):
        _draw_bars(axes, report, score, list(systems), height=0.7, color=colours)
        axes.set_title(title)
    grid[0].set_yticks(range(len(systems)), [label(report, name) for name in systems])
    grid[0].invert_yaxis()
    return figure


def _colour(report: Report, name: str) -> str:
    return _GREY if name == HUMAN else _AMBER if report["runs"][name]["oracle"] else _BLUE


def _draw_bars(
    axes: Axes, report: Report, score: str, names: Sequence[str], shift: float = 0, **style: Any
) -> None:
    values = [(report["systems"].get(name) or report["human"])[score] for name in names]
    ends = [report["intervals"].get(name, {}).get(score) for name in names]
    places = np.arange(len(names)) + shift
    axes.barh(places, values, **style)
    for place, value, interval in zip(places, values, ends, strict=True):
        low, high = interval or (value, value)
        axes.hlines(place, low, high, color="black", linewidth=1)
        text = f"{value:.2f}" if value < 10 else f"{value:.1f}"
        axes.annotate(text, (high, place), (4, 0), textcoords="offset points", va="center", size=9)
    axes.margins(x=0.2)


def scores_by_history(report: Report) -> Figure | None:
    systems = {name: groups for name, groups in report["by_history"].items() if groups}
    lengths = sorted({group["turns"] for groups in systems.values() for group in groups})
    if len(lengths) < 2:
        return None
    figure = Figure((_WIDTH, 3.4 + 0.25 * -(-len(systems) // 3)))
    scores = ["bleu2_single", "rouge_l_single", "meteor_single"]
    for axes, score in zip(figure.subplots(1, len(scores)), scores, strict=True):
        for at, (name, groups) in enumerate(systems.items()):
            places = [lengths.index(group["turns"]) for group in groups]
            values = [group["scores"][score] for group in groups]
            line = f"C{at % 10}{'os^D'[at // 10 % 4]}{'--' if at // 10 % 2 else '-'}"
            axes.plot(places, values, line, markersize=4, label=label(report, name))
        axes.set(title=all_scores()[score].label, xlabel="Turns of history")
        axes.set_xticks(range(len(lengths)), lengths)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def pretraining(report: Report) -> Figure | None:
    """The supplement's figure 1: each system that is here both with and without pre-training."""
    runs = {n: run for n, run in report["runs"].items() if "meteor" in report["systems"][n]}
    names = {(run["system"], run["data_fingerprint"]): name for name, run in runs.items()}

    def beside(run: RunInfo, system: str) -> str | None:
        return names.get((system, run["data_fingerprint"]))

    pairs = {
        name: plain
        for name, run in runs.items()
        if run["start_from"] and run["system"].endswith(PRETRAINED)
        if (plain := beside(run, run["system"].removesuffix(PRETRAINED)))
    }
    if not pairs:
        return None
    figure = Figure((_WIDTH, 1.3 + 0.6 * len(pairs)))
    axes = figure.subplots()
    bars = partial(_draw_bars, axes, report, "meteor", height=0.38)
    bars([*pairs.values()], -0.2, color=_PALE, label="Without pre-training")
    bars([*pairs], 0.2, color=_BLUE, label="With pre-training")
    for name in filter(None, dict.fromkeys(beside(runs[n], runs[n]["start_from"]) for n in pairs)):
        score = report["systems"][name]["meteor"]
        axes.axvline(score, color=_RED, linestyle=":", label=f"{label(report, name)}, same data")
    axes.set_yticks(range(len(pairs)), [label(report, name) for name in pairs.values()])
    axes.invert_yaxis()
    axes.set_xlabel("METEOR")
    figure.legend(loc="outside upper center", ncols=3)
    return figure
