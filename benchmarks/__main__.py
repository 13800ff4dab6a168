import tempfile
from importlib import import_module
from pathlib import Path

import click

from benchmarks.measure import machine, save

SUITES = ("transcribe", "long", "page", "crf", "cnn", "evaluate", "workflow")


@click.command()
@click.argument("suites", nargs=-1, type=click.Choice(SUITES))
@click.option(
    "--peers",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="A folder of virtual environments named basic-pitch, harmonica and transkun.",
)
def main(suites: tuple[str, ...], peers: Path | None) -> None:
    """Run these suites, or all, and write results/benchmarks/<suite>.md. Use an idle machine."""
    installed = {path.name: path / "bin" for path in peers.iterdir()} if peers else {}
    for suite in suites or SUITES:
        module = import_module(f"benchmarks.{suite}")
        with tempfile.TemporaryDirectory() as folder:
            rows = module.run(Path(folder), installed)
        save(Path("results/benchmarks", f"{suite}.md"), f"{module.__doc__}\n{machine()}", rows)


main()
