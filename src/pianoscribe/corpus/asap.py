"""ASAP in its published layout, with the split of Beyer and Dai (2024)."""

from collections.abc import Iterator
from pathlib import Path

from pianoscribe.corpus.recording import Recording
from pianoscribe.formats.delimited import read_rows

TABLE = "metadata.csv"
TEST = """Bach/Fugue/bwv_846 Beethoven/Piano_Sonatas/10-1 Brahms/Six_Pieces_op_118/2
Chopin/Ballades/1 Debussy/Images_Book_1/1_Reflets_dans_lEau Haydn/Keyboard_Sonatas/31-1
Liszt/Annees_de_pelerinage_2/1_Gondoliera Mozart/Piano_Sonatas/12-1 Prokofiev/Toccata
Rachmaninoff/Preludes_op_23/4 Ravel/Gaspard_de_la_Nuit/1_Ondine Schubert/Impromptu_op.90_D.899/1
Schumann/Arabeske Scriabin/Etudes_op_8/11"""
DEV = """Bach/Fugue/bwv_858 Bach/Fugue/bwv_873 Bach/Fugue/bwv_889 Bach/Prelude/bwv_856
Bach/Prelude/bwv_868 Bach/Prelude/bwv_887 Beethoven/Piano_Sonatas/11-2 Beethoven/Piano_Sonatas/16-1
Beethoven/Piano_Sonatas/21-1 Beethoven/Piano_Sonatas/26-1 Beethoven/Piano_Sonatas/29-4
Beethoven/Piano_Sonatas/9-2 Chopin/Etudes_op_10/12 Chopin/Etudes_op_25/12 Chopin/Sonata_2/2nd
Liszt/Transcendental_Etudes/1 Schubert/Impromptu_op.90_D.899/3 Schumann/Kreisleriana/5"""
SPLITS = dict.fromkeys(TEST.split(), "test") | dict.fromkeys(DEV.split(), "dev")
VARIANTS = ("_no_", "_extra_", "_repeat")
"""A folder with one of these in its name plays another's piece, with other repeats."""


def recordings(folder: Path) -> Iterator[Recording]:
    """A performance whose score or alignment is absent has its beats alone."""
    columns = ("folder", "xmlscore", "midiperformance", "performanceannotations")
    for _, row in read_rows(folder / TABLE, columns):
        piece, midi = row["folder"], folder / row["midiperformance"]
        for variant in VARIANTS:
            stem = piece.partition(variant)[0]
            piece = stem if stem in SPLITS else piece
        files = [folder / row["performanceannotations"]]
        written = [folder / row.get("notealignments", ""), folder / row["xmlscore"]]
        if all(file.is_file() for file in written):
            files += written
        source = {"kind": "performance", "files": list(map(str, files)), "has_downbeats": True}
        name = f"{folder.name}/{row['midiperformance'].removesuffix('.mid')}"
        split = SPLITS.get(piece, "train")
        yield Recording(name, piece, folder.name, split, None, str(midi), score=source)
