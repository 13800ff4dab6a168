"""A transcription as a piano roll, wrapped into lines like a score."""

import io
import math

from PIL import Image, ImageDraw

from pianoscribe.notes import KEYS, LOWEST_PITCH, Performance

WIDTH, LEFT, KEY_HEIGHT, FOOT = 1800, 40, 4, 44
LINE_SECONDS, MOST_LINES = 30, 40
BLACK_KEYS = (1, 3, 6, 8, 10)


def piano_roll_png(played: Performance) -> bytes:
    """Darker notes are louder; the orange bars below a line are the sustain pedal."""
    end = max(float(played.notes.offset.max(initial=0)), 5)
    first_note = played.notes.onset[0] if len(played.notes) else 0
    start = LINE_SECONDS * int(first_note // LINE_SECONDS)
    seconds = end - start
    to_fit_the_page = LINE_SECONDS * math.ceil(seconds / (LINE_SECONDS * MOST_LINES))
    span = min(to_fit_the_page, 5 * math.ceil(seconds / 5))
    lines, height = math.ceil(seconds / span), KEYS * KEY_HEIGHT + FOOT
    image = Image.new("RGB", (LEFT + WIDTH + 10, lines * height), "white")
    for line in range(lines):
        image.paste(draw_line(played, start + line * span, span), (0, line * height))
    buffer = io.BytesIO()
    image.save(buffer, "PNG", compress_level=3)
    return buffer.getvalue()


def draw_line(played: Performance, start: int, span: int) -> Image.Image:
    bottom = 8 + KEYS * KEY_HEIGHT
    image = Image.new("RGB", (LEFT + WIDTH + 10, KEYS * KEY_HEIGHT + FOOT), "white")
    draw = ImageDraw.Draw(image)

    def box(on: float, off: float, top: float, depth: int) -> tuple[float, float, float, float]:
        left, right = (LEFT + WIDTH * min(max(time / span, 0), 1) for time in (on, off))
        return left, top, max(left, right - 1), top + depth - 1

    def top_of(pitch: int) -> int:
        return bottom - (pitch - LOWEST_PITCH + 1) * KEY_HEIGHT

    for pitch in range(LOWEST_PITCH, LOWEST_PITCH + KEYS):
        if pitch % 12 in BLACK_KEYS:
            draw.rectangle(box(0, span, top_of(pitch), KEY_HEIGHT), "#f1f1f1")
        elif pitch % 12 == 0:
            draw.text((LEFT - 6, top_of(pitch) + 2), f"C{pitch // 12 - 1}", "#444", anchor="rm")
    for tick in range(0, span, 5 * math.ceil(span / LINE_SECONDS)):
        x, (minutes, seconds) = LEFT + WIDTH * tick / span, divmod(start + tick, 60)
        draw.line((x, 8, x, bottom + 12), "#ccc")
        draw.text((x + 3, bottom + 12), f"{minutes}:{seconds:02}", "#444")
    part = played.excerpt(start, start + span)
    for on, off, pitch, velocity, _ in part.notes.tolist():
        shade = f"hsl(215, 75%, {80 - velocity // 2}%)"
        draw.rectangle(box(on, off, top_of(pitch), KEY_HEIGHT), shade)
    for down, up in [] if part.sustain is None else part.sustain.tolist():
        draw.rectangle(box(down, up, bottom + 3, 6), "#e69f00")
    return image
