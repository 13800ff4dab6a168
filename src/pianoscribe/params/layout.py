"""The sections of params.yaml, as they are written."""

from typing import Annotated, Any

from pydantic import Field, NonNegativeInt, StringConstraints

from pianoscribe.formats.settings import Section

Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$")]
Seeds = Annotated[list[NonNegativeInt], Field(min_length=1)]
Table = dict[str, Any]


class LibraryFolders(Section):
    pianos: str = "data/pianos"
    rooms: str = "data/rooms"
    midi: str = "data/midi"
    held_out: list[str] = []


class Layout(Section):
    corpus: Name
    seeds: Seeds
    features: Table
    corpora: dict[Name, Table]
    experiments: Annotated[dict[Name, Table], Field(min_length=1)]
    export: list[Name] = []
    ship: list[Name] = []
    shipping: dict[Name, Table] = {}
    library: LibraryFolders = LibraryFolders()

    @property
    def tables(self) -> dict[str, Table]:
        return self.experiments | self.shipping

    def where(self, row: str) -> str:
        return f"{'shipping' if row in self.shipping else 'experiments'}.{row}"
