"""Taking chosen members out of zip files, on disk or behind a URL.

A member is the unit of work: it appears under its name only once its CRC has been checked, and
one that is already there is not fetched again.
"""

import shutil
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Any

import remotezip
import requests
import tenacity
import urllib3

from pianoscribe import digests
from pianoscribe.errors import PianoscribeError
from pianoscribe.files import atomic
from pianoscribe.progress import progress_bar

Wanted = Callable[[str], bool]
MAX_MEMBER_BYTES = 8 * 2**30
MAX_MEMBERS = 1_000_000
ATTEMPTS = 8
TIMEOUT = 60
BLOCK = 2**20
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError)
DROPPED = (requests.RequestException, urllib3.exceptions.HTTPError, remotezip.RemoteIOError)


def unpack(path: Path, cache: Path, wanted: Wanted) -> tuple[list[Path], dict[str, str]]:
    """Unpack into a folder of `cache`. Return the files, and the fault of each damaged member."""
    try:
        with zipfile.ZipFile(path) as archive:
            contents = [(member.filename, member.CRC) for member in archive.infolist()]
            folder = cache / digests.of_values(contents)
            faults = extract(archive, folder, wanted, path.name)
    except DAMAGE as error:
        raise PianoscribeError(f"{path}: a broken zip file ({error}); fetch it again") from error
    return [folder / name for name, _ in contents if (folder / name).is_file()], faults


def download(url: str, folder: Path, wanted: Wanted) -> dict[str, str]:
    """Fetch the wanted members into `folder`. Return the fault of each damaged one."""
    done = folder / f".{digests.of_values(url)}.members"
    if done.exists() and all((folder / name).exists() for name in done.read_text().splitlines()):
        return {}
    # Attempts count only while they bring nothing, so a link that often drops still finishes.
    while True:
        before = len(list(folder.rglob("*")))
        try:
            names, faults = fetch(url, folder, wanted)
            break
        except (*DROPPED, *DAMAGE) as error:
            if len(list(folder.rglob("*"))) == before:
                raise PianoscribeError(
                    f"{url}: the download failed ({error}); run again to resume"
                ) from error
    with atomic(done) as partial:
        partial.write_text("\n".join(names))
    return faults


@tenacity.retry(
    retry=tenacity.retry_if_exception(
        lambda error: isinstance(error, DROPPED) and "404 Client Error" not in str(error)
    ),
    stop=tenacity.stop_after_attempt(ATTEMPTS),
    wait=tenacity.wait_exponential(0.25, max=60),
    reraise=True,
)
def fetch(url: str, folder: Path, wanted: Wanted) -> tuple[list[str], dict[str, str]]:
    with requests.Session() as session:
        # urllib3 waits as long as a 429 or 503 asks to.
        busy = urllib3.Retry(ATTEMPTS, connect=0, read=0, status_forcelist=(429, 502, 503, 504))
        session.mount(url, requests.adapters.HTTPAdapter(max_retries=busy.new(backoff_factor=1)))
        whole = folder / f".{digests.of_values(url)}.download"
        try:
            archive = remotezip.RemoteZip(url, session=session, timeout=TIMEOUT)
        except remotezip.RangeNotSupported:
            fetch_whole(session, url, whole)
            archive = zipfile.ZipFile(whole)
        with archive:
            faults = extract(archive, folder, wanted, url)
            names = [name for name in archive.namelist() if wanted(name)]
        whole.unlink(missing_ok=True)
        return names, faults


def fetch_whole(session: requests.Session, url: str, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with session.get(url, stream=True, timeout=TIMEOUT) as response:
        response.raise_for_status()
        size = int(response.headers.get("Content-Length", 0))
        with path.open("wb") as file, bytes_bar(url, size) as bar:
            for block in response.iter_content(BLOCK):
                bar.update(file.write(block))


def bytes_bar(label: str, total: int) -> Any:
    return progress_bar(desc=label, total=total, unit="B", unit_scale=True, disable=not total)


def extract(archive: zipfile.ZipFile, folder: Path, wanted: Wanted, label: str) -> dict[str, str]:
    members = [m for m in archive.infolist() if not m.is_dir() and wanted(m.filename)]
    if len(members) > MAX_MEMBERS:
        raise PianoscribeError(f"{label}: more than the limit of {MAX_MEMBERS:,} members")
    for member in members:
        name = PurePosixPath(member.filename.replace("\\", "/"))
        if name.is_absolute() or ".." in name.parts:
            raise PianoscribeError(f"{label}: the member {name} would land outside its folder")
        if member.file_size > MAX_MEMBER_BYTES:
            raise PianoscribeError(f"{label}: {name} is over the limit of 8 GB for a member")
    missing = [member for member in members if not (folder / member.filename).exists()]
    faults = {}
    with bytes_bar(label, sum(member.file_size for member in missing)) as progress:
        for member in missing:
            try:
                with (
                    archive.open(member) as source,
                    atomic(folder / member.filename) as partial,
                    partial.open("wb") as target,
                ):
                    shutil.copyfileobj(source, target, BLOCK)
            except DAMAGE as error:
                faults[member.filename] = f"damaged in {label} ({error})"
            progress.update(member.file_size)
    return faults
