"""Gets the files of the public data sets from their pinned commits, and verifies them."""

import csv
import hashlib
import io
import tarfile
from dataclasses import dataclass
from functools import cache, partial
from importlib.resources import files
from pathlib import Path

from ..errors import DebiasError
from ..extras import require
from ..progress import logger

FILE_URL = "https://raw.githubusercontent.com/{repository}/{commit}/{path}"
ARCHIVE_URL = "https://github.com/{repository}/archive/{commit}.tar.gz"


@dataclass(frozen=True)
class PublicFile:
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
def sources() -> dict[str, PublicFile]:
    lines = files(__package__).joinpath("sources.tsv").read_text("utf8").splitlines()
    return {row["file"]: PublicFile(**row) for row in csv.DictReader(lines, delimiter="\t")}


def archive_files(data: bytes, folder: str) -> dict[str, bytes]:
    """The files under one folder of a repository's archive. Nothing is unpacked to disk."""
    found = {}
    with tarfile.open(fileobj=io.BytesIO(data)) as archive:
        for member in archive:
            name = member.name.partition("/")[2]
            if member.isfile() and name.startswith(folder):
                found[name] = (archive.extractfile(member) or io.BytesIO()).read()
    return found


def fetch(source: PublicFile, downloads: Path, local: Path | None = None) -> bytes:
    """The verified bytes of a file, from the `local` folder if given, else from upstream."""
    if local is not None:
        return _read_local(source, local)
    pooch = require("pooch", "Downloading a data set")

    path = downloads / source.file
    if not (path.is_file() and source.matches(path.read_bytes())):
        logger.info("Downloading %s", source.url)
        pooch.get_logger().setLevel("WARNING")
        path.unlink(missing_ok=True)
        pooch.retrieve(
            source.url, None, path.name, path.parent, downloader=partial(_download, source)
        )
    return path.read_bytes()


def _read_local(source: PublicFile, local: Path) -> bytes:
    for path in (local / source.file, local / Path(source.file).name):
        if path.is_file():
            if not source.matches(data := path.read_bytes()):
                raise DebiasError(f"{path} has the wrong checksum. Replace it with {source.url}.")
            return data
    raise DebiasError(
        f"{local} has no {source.file}. Save {source.url} there, or name no folder to download it."
    )


def _download(source: PublicFile, url: str, scratch: str, registry: object) -> None:
    """pooch keeps the file only if this returns. Its own hashes cannot check a git blob."""
    pooch = require("pooch", "Downloading a data set")

    advice = "or name a folder that holds the file with `source`"
    try:
        pooch.HTTPDownloader(timeout=60)(url, scratch, registry)
    except OSError as error:
        failed = getattr(error, "response", None)
        cause = type(error).__name__ if failed is None else f"HTTP {failed.status_code}"
        raise DebiasError(
            f"Could not download {url} ({cause}). Check the connection, {advice}."
        ) from None
    if not source.matches(Path(scratch).read_bytes()):
        raise DebiasError(f"The download of {url} has the wrong checksum. Try again, {advice}.")
