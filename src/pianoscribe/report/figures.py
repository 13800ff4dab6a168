"""The report's figures. Each panel is a picture of its own, so that a phone can stack them."""

import io
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from pianoscribe.features.framed import Features
from pianoscribe.metrics.matching import match
from pianoscribe.notes import LOWEST_PITCH, Notes, piano_roll

HIT, MISSED, FALSE, TRUE_LENGTH = "#0072b2", "#e69f00", "#111111", "#c8c8c8"
"""They differ in lightness too."""
LINES = (
    ("#0072b2", "-", "o"),
    ("#d55e00", "--", "s"),
    ("#009e73", "-.", "^"),
    ("#cc79a7", ":", "D"),
    ("#000000", "-", "x"),
    ("#e69f00", "--", "v"),
    ("#56b4e9", "-.", "P"),
    ("#777777", ":", "*"),
)
"""Each row's colour, dashes and marker."""
WIDE, PANEL, SMALL = (9, 3.4), (3.7, 3.7), (2.7, 2.0)
"""In inches, each of which the page shows as 96 pixels."""
STYLE = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "legend.frameon": False,
    "text.parse_math": False,  # A piano's name is the user's text.
}
style.use(STYLE)


class Picture(NamedTuple):
    description: str
    png: bytes
    width: int


def panel(inches: tuple[float, float]) -> Axes:
    return Figure(inches, layout="constrained").add_subplot()


def picture(axes: Axes, description: str) -> Picture:
    figure, buffer = axes.figure, io.BytesIO()
    assert isinstance(figure, Figure)
    figure.savefig(buffer, format="png", dpi=144, metadata={"Software": None})
    return Picture(description, buffer.getvalue(), round(96 * figure.get_figwidth()))


def colour_key(axes: Axes, colours: dict[str, str]) -> None:
    lines = [Line2D([], [], color=colour, linewidth=4) for colour in colours.values()]
    axes.figure.legend(lines, list(colours), loc="outside upper left", ncols=len(colours))


def nothing() -> Picture:
    axes = panel(SMALL)
    axes.set_axis_off()
    axes.set_title("No transcription to show")
    return picture(axes, axes.get_title())


def features(magnitudes: np.ndarray, kind: Features) -> Picture:
    axes = panel(WIDE)
    decibels = 20 * np.log10(magnitudes.T / (magnitudes.max() + 1e-12) + 1e-4)
    extent = (0, len(magnitudes) / kind.frame_rate, 0, kind.bins)
    image = axes.imshow(decibels, "magma", aspect="auto", origin="lower", extent=extent, vmin=-60)
    axes.set(xlabel="Time, s", ylabel=f"{kind.kind.upper()} bin, from {kind.lowest_hz:g} Hz")
    axes.figure.colorbar(image, label="dB", pad=0.01)
    return picture(axes, "A spectrogram of the passage")


def frames(reference: Notes, estimate: Notes, seconds: float, frame_rate: float) -> Picture:
    """Wang's Figure 4, with both rolls in one."""
    axes, count = panel(WIDE), int(seconds * frame_rate)
    wanted, given = (piano_roll(notes, count, frame_rate).T for notes in (reference, estimate))
    colours = np.array([list(bytes.fromhex(c[1:])) for c in ("#ffffff", MISSED, FALSE, HIT)])
    extent = (0, seconds, LOWEST_PITCH - 0.5, LOWEST_PITCH + len(wanted) - 0.5)
    pixels = colours[wanted + 2 * given].astype(np.uint8)
    axes.imshow(pixels, aspect="auto", origin="lower", extent=extent, interpolation="nearest")
    axes.set(xlabel="Time, s", ylabel="MIDI pitch")
    colour_key(axes, {"Hit": HIT, "Missed": MISSED, "False": FALSE})
    return picture(axes, "A piano roll of the frames that were hit, missed and false")


def notes(reference: Notes, estimate: Notes, seconds: float) -> Picture:
    axes = panel(WIDE)
    in_reference, in_estimate = match(reference, estimate, offsets=False).T
    layers = (
        ("Its true length", reference[in_reference], TRUE_LENGTH, 6, ""),
        ("Missed", np.delete(reference, in_reference), MISSED, 3, "o"),
        ("False", np.delete(estimate, in_estimate), FALSE, 1.5, "x"),
        ("Found", estimate[in_estimate], HIT, 2.5, "|"),
    )
    key = []
    for label, layer, colour, width, marker in layers:
        axes.hlines(layer["pitch"], layer["onset"], layer["offset"], colour, linewidth=width)
        axes.plot(layer["onset"], layer["pitch"], linestyle="", marker=marker, color=colour)
        key.append(Line2D([], [], color=colour, linewidth=width, marker=marker, label=label))
    axes.set(xlim=(0, seconds), xlabel="Time, s", ylabel="MIDI pitch")
    axes.figure.legend(handles=key[::-1], loc="outside upper left", ncols=len(key))
    return picture(axes, "A piano roll of the notes that were found, missed and false")


def lines_by_row(
    table: pd.DataFrame, across: str, up: str, joined: bool = True, marked_every: int = 1
) -> Axes:
    axes = panel(PANEL)
    rows = table.groupby("experiment", sort=False)
    for (name, lines), (colour, dashes, marker) in zip(rows, LINES, strict=False):
        means = lines.groupby(across, sort=False)[up].mean()
        look: dict[str, Any] = {
            "color": colour,
            "linestyle": dashes if joined else "",
            "marker": marker,
        }
        axes.plot(means, label=name, markersize=4, markevery=marked_every, linewidth=1.2, **look)
    axes.set_ylim(0, 1.02)
    axes.grid(alpha=0.3)
    axes.figure.legend(loc="outside upper center", ncols=2, fontsize=8)
    return axes


def deviations(table: pd.DataFrame) -> list[Picture]:
    pictures = []
    for end, reach in (("onset", 50), ("offset", 100)):
        axes = lines_by_row(table[table["ms"].abs() <= reach], "ms", end, marked_every=reach // 10)
        axes.set(xlabel=f"Estimated minus true {end}, ms", ylabel="Share of matched notes")
        pictures.append(picture(axes, f"The distribution of errors in the {end}"))
    return pictures


ERROR_PANELS = (
    ("length", "activation_recall", "Note length, s", "Share of the time found"),
    ("length", "note_recall", "Note length, s", "Share of onsets found"),
    ("pitch", "note_recall", "MIDI pitch", "Share of onsets found"),
    ("velocity", "note_recall", "Velocity", "Share of onsets found"),
    ("piano", "note_recall", "Piano", "Share of onsets found"),
)


def errors(table: pd.DataFrame) -> list[Picture]:
    pictures = []
    for by, column, across, up in ERROR_PANELS:
        axes = lines_by_row(table[table["by"] == by], "group", column, joined=by != "piano")
        axes.set(xlabel=across, ylabel=up)
        axes.tick_params("x", labelrotation=40)
        pictures.append(picture(axes, f"{up}, by {by}"))
    return pictures


def curve(name: str, loss: str, points: pd.DataFrame) -> Picture:
    axes = panel(SMALL)
    for _, run in points.groupby("seed"):
        (training,) = axes.plot(run["step"], run["train_loss"], ".--", color=HIT)
        (dev,) = axes.plot(run["step"], run["dev_loss"], "s-", color=MISSED, markersize=3)
    axes.set(title=name, xlabel="Step")
    axes.set_ylabel(loss.capitalize(), fontsize=8)
    axes.locator_params(nbins=3)
    axes.legend([training, dev], ["Training", "Dev"], fontsize=8)
    return picture(axes, f"The {loss} of {name} on training and dev, by step")


def gap(table: pd.DataFrame) -> Picture:
    """From the columns experiment, train and test."""
    axes = panel((PANEL[0], 1 + 0.2 * len(table)))
    axes.hlines(table["experiment"], table["test"], table["train"], TRUE_LENGTH)
    axes.plot(table["train"], table["experiment"], "o", color=HIT, label="Training recordings")
    axes.plot(table["test"], table["experiment"], "s", color=MISSED, label="Test recordings")
    axes.set(xlim=(0, 1), xlabel="Frame F, tuned threshold")
    axes.invert_yaxis()
    axes.grid(axis="x", alpha=0.3)
    axes.figure.legend(loc="outside upper center", ncols=2, fontsize=8)
    return picture(axes, "Each row's frame F on training and on test recordings")
