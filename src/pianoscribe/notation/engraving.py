"""MusicXML as pages of SVG, by Verovio, and those as a PDF. Both need the [score] extra."""

import html
import io
import re
from importlib.resources import files
from importlib.util import find_spec
from threading import Lock
from typing import Any

from pianoscribe.errors import PianoscribeError

A4 = {"pageWidth": 2100, "pageHeight": 2970, "pageMarginLeft": 110, "pageMarginRight": 110}
A4 |= {"pageMarginTop": 200, "pageMarginBottom": 100, "unit": 8}
A4_POINTS = (595.3, 841.9)
MARGIN_POINTS, TITLE_POINTS = 32, 17
TEMPO_MARK = re.compile(
    r'class="tempo"><text x="(?P<x>-?\d+)" y="(?P<y>-?\d+)"[^>]*>(?P<spans>.*?)</text>'
)
OPTIONS = {"header": "none", "footer": "none", "smuflTextFont": "none", "svgFormatRaw": True}
ONE_AT_A_TIME = Lock()


def can_engrave() -> bool:
    return all(map(find_spec, ("verovio", "svglib")))


def engrave(musicxml: bytes, **options: Any) -> list[str]:
    if not can_engrave():
        raise PianoscribeError("engraving needs pianoscribe's [score] extra")
    import verovio

    with ONE_AT_A_TIME:
        verovio.enableLog(verovio.LOG_OFF)
        toolkit = verovio.toolkit(False)
        toolkit.setResourcePath(str(files(verovio) / "data"))  # Its default is each thread's own.
        toolkit.setOptions(OPTIONS | {"xmlIdSeed": 1} | options)
        if not toolkit.loadData(musicxml.decode()):
            raise PianoscribeError("Verovio could not read the score")
        pages = [toolkit.renderToSVG(page + 1) for page in range(toolkit.getPageCount())]
    return [TEMPO_MARK.sub(drawn_tempo_mark, page) for page in pages]


def drawn_tempo_mark(mark: re.Match[str]) -> str:
    """Verovio sets the mark's note in a font, which neither a PDF nor every browser would have."""
    x, y, shapes = int(mark["x"]), int(mark["y"]), ""
    for symbol in re.findall("[\ue000-\uf8ff]", mark["spans"]):
        glyph = (files("verovio") / "data/Leipzig" / f"{ord(symbol):X}.xml").read_text()
        path = re.sub(r"</?g[^>]*>", "", glyph)
        shapes += f'<g transform="translate({x}, {y - 50}) scale(0.55)">{path}</g>'
        x += 260
    words = html.unescape(re.sub("<[^>]*>|[\ue000-\uf8ff]", "", mark["spans"])).split()
    text = f'<text x="{x + 40}" y="{y}" font-size="370px">{html.escape(" ".join(words))}</text>'
    return f'class="tempo">{shapes}{text}'


def pdf(musicxml: bytes, title: str) -> bytes:
    pages = engrave(musicxml, **A4)
    from reportlab.graphics import renderPDF
    from reportlab.pdfgen.canvas import Canvas
    from svglib.svglib import svg2rlg

    buffer = io.BytesIO()
    canvas = Canvas(buffer, A4_POINTS, invariant=True)
    canvas.setTitle(title)
    width, height = A4_POINTS
    for number, page in enumerate(pages, 1):
        fitting = (width - 2 * MARGIN_POINTS) / (canvas.stringWidth(title, "Times-Roman", 1) or 1)
        canvas.setFont("Times-Roman", min(TITLE_POINTS if number == 1 else 9, fitting))
        canvas.drawCentredString(width / 2, height - 42, title)
        canvas.setFont("Times-Roman", 9)
        canvas.drawCentredString(width / 2, 18, str(number))
        drawing: Any = svg2rlg(io.BytesIO(page.encode()))
        canvas.scale(*[width / drawing.width] * 2)
        renderPDF.draw(drawing, canvas, 0, 0)
        canvas.showPage()
    canvas.save()
    return buffer.getvalue()
