"""Which files in a folder the product wrote, and the lock that keeps two writers apart."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from ..errors import DebiasError, check_format
from .outputs import damaged, read_json, replacing, write_json
from .overwriting import files_under, remove_files

FORMAT = 1


@dataclass(frozen=True)
class Manifest:
    """`file` lists paths under `folder`. Only those are ever replaced or removed."""

    folder: Path
    file: Path

    def read(self) -> set[str]:
        if not self.file.is_file():
            return set()
        stored = read_json(self.file)
        if not isinstance(stored, dict) or not isinstance(stored.get("files"), list):
            raise damaged(self.file)
        check_format("manifest", stored, FORMAT)
        inside = self.folder.resolve()
        return {n for n in stored["files"] if (inside / n).parent.resolve().is_relative_to(inside)}

    def add(self, names: Iterable[str]) -> None:
        self._write(self.read() | set(names))

    def _write(self, names: set[str]) -> None:
        write_json(self.file, {"format": FORMAT, "files": sorted(names)})

    def refuse_foreign(self, names: Iterable[str]) -> None:
        ours = self.read()
        for name in names:
            if name not in ours and ((path := self.folder / name).is_file() or path.is_symlink()):
                raise DebiasError(
                    f"{path} was not written by an earlier run, so it is not replaced. Move it, "
                    "or choose another `output`."
                )

    @contextmanager
    def writing(self, path: Path) -> Iterator[Path]:
        """As `replacing`. Files are listed before they appear, so an interruption orphans none."""
        name = path.relative_to(self.folder)
        earlier = {listed for listed in self.read() if Path(listed).is_relative_to(name)}
        with replacing(
            path, (Path(listed).relative_to(name).as_posix() for listed in earlier)
        ) as new:
            yield new
            inner = files_under(new) if new.is_dir() else [""]
            written = {(name / file).as_posix() for file in inner}
            self.refuse_foreign(written)
            if self.folder.exists():
                self.add(written)
            else:
                Manifest(new, new / self.file.relative_to(path)).add(written)
        if earlier - written:
            self._write(self.read() - (earlier - written))

    def clear(self) -> None:
        """Remove the listed files and the list, and the folders that this leaves empty."""
        remove_files(self.folder, [*self.read(), self.file.relative_to(self.folder).as_posix()])


_locks: dict[Path, FileLock] = {}


@contextmanager
def locked(file: Path) -> Iterator[None]:
    """The system frees the lock when its process dies. A thread may take its own lock again."""
    lock = _locks.setdefault(file.resolve(), FileLock(file.resolve()))
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise DebiasError(
            f"Another run is writing to {file.parents[1]}. Wait for it, or choose another `output`."
        ) from None
    try:
        yield
    finally:
        lock.release()
