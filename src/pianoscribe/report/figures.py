"""The report's figures, each as PNG bytes."""

import io

import numpy as np
import pandas as pd
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from pianoscribe.features.cqt import CQT
from pianoscribe.metrics.matching import match
from pianoscribe.notes import LOWEST_PITCH, Notes, piano_roll

HIT, MISSED, FALSE = "#0072b2", "#e69f00", "#d7191c"
WIDTH = 11
STYLE = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "legend.frameon": False,
    "text.parse_math": False,  # A piano's name is the user's text.
}
style.use(STYLE)


def panels(count: int, height: float, columns: int = 0) -> tuple[Figure, list[Axes]]:
    columns = columns or count
    rows = -(-count // columns)
    figure = Figure((WIDTH, height * rows), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, index + 1) for index in range(count)]


def png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=110, metadata={"Software": None})
    return buffer.getvalue()


def legend_of(figure: Figure, colours: dict[str, str]) -> None:
    lines = [Line2D([], [], color=colour, linewidth=4) for colour in colours.values()]
    figure.legend(lines, list(colours), loc="outside upper center", ncols=len(colours))


def cqt(magnitudes: np.ndarray, features: CQT, start: float) -> bytes:
    figure, (axes,) = panels(1, 3.4)
    decibels = 20 * np.log10(magnitudes.T / (magnitudes.max() + 1e-12) + 1e-4)
    extent = (start, start + len(magnitudes) / features.frame_rate, 0, features.bins)
    image = axes.imshow(decibels, "magma", aspect="auto", origin="lower", extent=extent, vmin=-60)
    axes.set(xlabel="Time, s", ylabel=f"CQT bin, from {features.lowest_hz:g} Hz")
    figure.colorbar(image, label="dB", pad=0.01)
    return png(figure)


def frames(truth: Notes, found: Notes, start: float, end: float, frame_rate: float) -> bytes:
    """Wang's Figure 4, with both rolls in one."""
    figure, (axes,) = panels(1, 3.8)
    first, last = int(start * frame_rate), int(end * frame_rate)
    wanted, given = (piano_roll(notes, last, frame_rate)[first:].T for notes in (truth, found))
    colours = np.array(
        [[255, 255, 255], *(list(bytes.fromhex(c[1:])) for c in (MISSED, FALSE, HIT))]
    )
    extent = (start, end, LOWEST_PITCH - 0.5, LOWEST_PITCH + len(wanted) - 0.5)
    picture = colours[wanted + 2 * given].astype(np.uint8)
    axes.imshow(picture, aspect="auto", origin="lower", extent=extent, interpolation="nearest")
    axes.set(xlabel="Time, s", ylabel="MIDI pitch")
    legend_of(figure, {"Hit": HIT, "Missed": MISSED, "False": FALSE})
    return png(figure)


def notes(truth: Notes, found: Notes, start: float, end: float) -> bytes:
    figure, (axes,) = panels(1, 3.8)
    ours, theirs = match(truth, found, offsets=False).T
    layers = (
        (truth[ours], "#c8c8c8", 6),
        (np.delete(truth, ours), MISSED, 4),
        (np.delete(found, theirs), FALSE, 3),
        (found[theirs], HIT, 2.5),
    )
    for layer, colour, width in layers:
        shown = layer[(layer["offset"] > start) & (layer["onset"] < end)]
        axes.hlines(shown["pitch"], shown["onset"], shown["offset"], colour, linewidth=width)
        axes.plot(shown["onset"], shown["pitch"], "|", color=colour, markersize=7)
    axes.set(xlim=(start, end), xlabel="Time, s", ylabel="MIDI pitch")
    legend_of(
        figure, {"Found": HIT, "Its true length": "#c8c8c8", "Missed": MISSED, "False": FALSE}
    )
    return png(figure)


def deviations(table: pd.DataFrame) -> bytes:
    figure, both = panels(2, 3.2)
    for axes, end in zip(both, ("onset", "offset"), strict=True):
        for name, rows in table.groupby("experiment", sort=False):
            axes.plot(rows.groupby("ms")[end].mean(), label=name)
        axes.set(xlabel=f"Estimated minus true {end}, ms", ylim=(0, 1))
        axes.grid(alpha=0.3)
    both[0].set(ylabel="Share of matched notes", xlim=(-50, 50))
    both[0].legend()
    return png(figure)


def curves(table: pd.DataFrame) -> bytes:
    groups = list(table.groupby("experiment", sort=False))
    figure, each = panels(len(groups), 1.8, min(len(groups), 5))
    for axes, (name, rows) in zip(each, groups, strict=True):
        for _, run in rows.groupby("seed"):
            axes.plot(run["step"], run["train_loss"], ".-", color=HIT)
            axes.plot(run["step"], run["dev_loss"], ".-", color=MISSED)
        axes.set_title(str(name))
        axes.locator_params("x", nbins=3)
    legend_of(figure, {"Training loss": HIT, "Dev loss": MISSED})
    figure.supxlabel("Step", fontsize=9)
    return png(figure)


def gap(table: pd.DataFrame) -> bytes:
    """From the columns experiment, train and test."""
    figure, (axes,) = panels(1, 1 + 0.22 * len(table))
    axes.hlines(table["experiment"], table["test"], table["train"], "#bbb")
    axes.plot(table["train"], table["experiment"], "o", color=HIT)
    axes.plot(table["test"], table["experiment"], "o", color=MISSED)
    axes.set(xlim=(0, 1), xlabel="Frame F at the tuned threshold")
    axes.invert_yaxis()
    axes.grid(axis="x", alpha=0.3)
    legend_of(figure, {"Training recordings": HIT, "Test recordings": MISSED})
    return png(figure)


ERROR_PANELS = (
    ("length", "activation_recall", "Note length, s", "Share of the time found"),
    ("length", "note_recall", "Note length, s", "Share of onsets found"),
    ("pitch", "note_recall", "MIDI pitch", "Share of onsets found"),
    ("velocity", "note_recall", "Velocity", "Share of onsets found"),
    ("piano", "note_recall", "Piano", "Share of onsets found"),
)


def errors(table: pd.DataFrame) -> bytes:
    figure, each = panels(len(ERROR_PANELS), 2.9, 3)
    for axes, (by, column, across, up) in zip(each, ERROR_PANELS, strict=True):
        for name, rows in table[table["by"] == by].groupby("experiment", sort=False):
            means = rows.groupby("group", sort=False)[column].mean()
            axes.plot(means, "o" if by == "piano" else "o-", markersize=4, label=name)
        axes.set(xlabel=across, ylabel=up, ylim=(0, 1.02))
        axes.tick_params("x", labelrotation=35)
        axes.grid(axis="y", alpha=0.3)
    figure.legend(*each[0].get_legend_handles_labels(), loc="center", bbox_to_anchor=(0.84, 0.3))
    return png(figure)
