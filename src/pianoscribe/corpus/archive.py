"""Taking chosen members out of zip files, on disk or behind a URL.

A member is the unit of work: it appears under its name only once its CRC has been checked, and
one that is already there is not fetched again.
"""

import shutil
import zipfile
import zlib
from collections import deque
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from time import sleep
from typing import Any

import remotezip
import requests
import urllib3

from pianoscribe.errors import PianoscribeError
from pianoscribe.formats import digests
from pianoscribe.formats.files import atomic
from pianoscribe.progress import progress_bar

Wanted = Callable[[str], bool]
MAX_MEMBER_BYTES = 8 * 2**30
MAX_MEMBERS = 1_000_000
USER_AGENT = "pianoscribe (piano transcription research)"
"""Zenodo refuses clients that do not name themselves."""
ATTEMPTS, FIRST_WAIT_SECONDS = 8, 0.25
REFUSALS = (401, 403, 404, 410)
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
    fruitless = 0  # Only such attempts count, so a link that often drops still finishes.
    while True:
        before = len(list(folder.rglob("*")))
        with requests.Session() as session:
            session.headers["User-Agent"] = USER_AGENT
            answers = record_answers(session)
            try:
                names, faults = fetch(session, url, folder, wanted)
                break
            except (*DROPPED, *DAMAGE) as error:
                fruitless = 0 if len(list(folder.rglob("*"))) > before else fruitless + 1
                if fruitless == ATTEMPTS or (answers and answers[-1].status_code in REFUSALS):
                    raise PianoscribeError(
                        f"{url}: the download failed ({error}); run again to resume"
                    ) from error
        sleep(max(FIRST_WAIT_SECONDS * 2**fruitless, asked_wait(answers)))
    with atomic(done) as partial:
        partial.write_text("\n".join(names))
    return faults


def record_answers(session: requests.Session) -> deque[requests.Response]:
    """Will hold the server's last answer, which remotezip's errors do not."""
    answers: deque[requests.Response] = deque(maxlen=1)
    session.hooks["response"].append(lambda answer, **_: answers.append(answer))
    return answers


def asked_wait(answers: deque[requests.Response]) -> float:
    asked = answers[-1].headers.get("Retry-After", "") if answers else ""
    return int(asked) if asked.isdigit() else 0


def fetch(
    session: requests.Session, url: str, folder: Path, wanted: Wanted
) -> tuple[list[str], dict[str, str]]:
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
