"""Gets the files of the public data sets from their pinned commits, and verifies them."""

import csv
import hashlib
import io
import tarfile
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path

from ..errors import DebiasError
from ..progress import logger, progress

FILE_URL = "https://raw.githubusercontent.com/{repository}/{commit}/{path}"
ARCHIVE_URL = "https://github.com/{repository}/archive/{commit}.tar.gz"


@dataclass(frozen=True)
class Source:
    """A row of sources.tsv. A `path` that ends in a slash is a folder of the commit's archive."""

    file: str
    repository: str
    commit: str
    path: str
    checksum: str
    licence: str
    credit: str

    @property
    def url(self) -> str:
        return (ARCHIVE_URL if self.path.endswith("/") else FILE_URL).format(**vars(self))

    def matches(self, data: bytes) -> bool:
        kind, expected = self.checksum.split(":")
        if kind == "blob":
            return hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest() == expected
        if kind == "contents":
            # The bytes of a generated archive are not stable. The files in it are.
            try:
                members = sorted(archive_files(data, self.path).items())
            except (tarfile.TarError, EOFError, OSError):
                return False
            data = b"".join(name.encode() + b"\0" + content + b"\0" for name, content in members)
        return hashlib.sha256(data).hexdigest() == expected


@cache
def sources() -> dict[str, Source]:
    lines = files(__package__).joinpath("sources.tsv").read_text("utf8").splitlines()
    return {row["file"]: Source(**row) for row in csv.DictReader(lines, delimiter="\t")}


def archive_files(data: bytes, folder: str) -> dict[str, bytes]:
    """The files under one folder of a repository's archive. Nothing is unpacked to disk."""
    found = {}
    with tarfile.open(fileobj=io.BytesIO(data)) as archive:
        for member in archive:
            name = member.name.partition("/")[2]
            if member.isfile() and name.startswith(folder):
                found[name] = (archive.extractfile(member) or io.BytesIO()).read()
    return found


def fetch(source: Source, downloads: Path, local: Path | None = None) -> bytes:
    """The verified bytes of a file, from the `local` folder if given, else from upstream."""
    if local is not None:
        return _read_local(source, local)
    path = downloads / source.file
    if path.is_file() and source.matches(data := path.read_bytes()):
        return data
    data = _download(source.url)
    if not source.matches(data):
        raise DebiasError(
            f"The download of {source.url} has the wrong checksum, so it was not kept. "
            "Try again, or name a folder that holds the file with --source."
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(path.name + ".part")
    partial.write_bytes(data)
    partial.replace(path)
    return data


def _read_local(source: Source, local: Path) -> bytes:
    for path in (local / source.file, local / Path(source.file).name):
        if path.is_file():
            if not source.matches(data := path.read_bytes()):
                raise DebiasError(f"{path} has the wrong checksum. Replace it with {source.url}.")
            return data
    raise DebiasError(
        f"{local} has no {source.file}. Save {source.url} there, or name no folder to download it."
    )


def _download(url: str) -> bytes:
    import requests

    logger.info("Downloading %s", url)
    try:
        with requests.get(url, stream=True, timeout=60) as response:
            response.raise_for_status()
            return b"".join(progress(response.iter_content(2**20), "Downloading", None, "MB"))
    except requests.RequestException as error:
        failed = error.response
        cause = type(error).__name__ if failed is None else f"HTTP {failed.status_code}"
        raise DebiasError(
            f"Could not download {url} ({cause}). Check the connection, or name a folder that "
            "holds the file with --source (in the project: --vars.source)."
        ) from None
