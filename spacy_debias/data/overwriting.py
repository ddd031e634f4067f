"""Puts new files in a folder in one step, so that it holds all the old ones or all the new."""

import os
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

SCRATCH_SUFFIX = ".part"
# A folder that holds more of the user's files is theirs rather than an output, so it is not moved.
MOST_OTHER_FILES = 50


def files_under(folder: Path) -> list[str]:
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())


@contextmanager
def scratch_in(folder: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(SCRATCH_SUFFIX, ".", folder) as name:
        yield Path(name)


def put_in_place(source: Path, folder: Path, outdated: Collection[str] = ()) -> None:
    """Give `folder` all that `source` holds, and remove its `outdated` files. Any other stays.

    A folder that cannot be moved gets its entries one at a time, each in one step. `source` stays
    whole until that is done.
    """
    source, folder = source.resolve(), folder.resolve()
    ours = {*files_under(source), *outdated}
    if any((folder / name).exists() for name in ours) and _swapped(source, folder, ours):
        return
    folder.mkdir(exist_ok=True)
    for entry in sorted(source.iterdir()):
        if entry.is_dir():
            start = f"{entry.name}/"
            inner = [name.removeprefix(start) for name in outdated if name.startswith(start)]
            put_in_place(entry, folder / entry.name, inner)
            continue
        with scratch_in(folder) as scratch:
            link_or_copy(entry, scratch / entry.name)
            (scratch / entry.name).replace(folder / entry.name)
    remove_files(folder, ours.difference(files_under(source)))


def link_or_copy(source: Path, target: Path) -> None:
    try:
        os.link(source, target)
    except OSError:
        # Memory sticks and some network drives have no links.
        shutil.copy(source, target)


def remove_files(folder: Path, names: Collection[str]) -> None:
    """The folders that this leaves empty go too."""
    for name in names:
        (folder / name).unlink(missing_ok=True)
        for parent in Path(name).parents[:-1]:
            with suppress(OSError):
                (folder / parent).rmdir()


def _swapped(source: Path, folder: Path, ours: Collection[str]) -> bool:
    """Build the folder's twin beside it out of links, and exchange the two, if that can be done."""
    if Path.cwd().is_relative_to(folder) or not os.access(folder.parent, os.W_OK):
        return False
    others, count = [], 0
    for other in _others(folder, ours, source):
        others.append(other)
        # What a killed run left behind is not the user's.
        count += not any(part.endswith(SCRATCH_SUFFIX) for part in other.parts)
        if count > MOST_OTHER_FILES:
            return False
    with scratch_in(folder.parent) as scratch:
        twin = scratch / folder.name
        try:
            shutil.copytree(source, twin, copy_function=os.link)
            for other in others:
                (twin / other).parent.mkdir(parents=True, exist_ok=True)
                if (folder / other).is_dir() and not (folder / other).is_symlink():
                    (twin / other).mkdir(exist_ok=True)
                else:
                    os.link(folder / other, twin / other, follow_symlinks=False)
            if not _made_alike(folder, twin):
                return False
            _exchange(twin, folder)
        except OSError:
            return False
        # The user may have saved a file since it was linked.
        moved = twin / source.relative_to(folder) if source.is_relative_to(folder) else source
        for other in list(_others(twin, ours, moved)):
            if (twin / other).is_file():
                (folder / other).parent.mkdir(parents=True, exist_ok=True)
                (twin / other).replace(folder / other)
    return True


def _others(folder: Path, ours: Collection[str], skipped: Path) -> Iterator[Path]:
    """The files, links and empty folders that must outlive the swap."""
    pending = [folder]
    while pending:
        path = pending.pop()
        if path == skipped:
            continue
        if path.is_dir() and not path.is_symlink() and (entries := list(path.iterdir())):
            pending += entries
        elif (name := path.relative_to(folder)).as_posix() not in ours:
            yield name


def _made_alike(folder: Path, twin: Path) -> bool:
    """Give the twin's folders their originals' rights. False if one has another owner."""
    for directory in (twin, *(path for path in twin.rglob("*") if not path.is_symlink())):
        if directory.is_dir() and (original := folder / directory.relative_to(twin)).is_dir():
            old, new = original.stat(), directory.stat()
            if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
                return False
            shutil.copystat(original, directory)
    return True


def _exchange(twin: Path, folder: Path) -> None:
    """Two renames. An interruption undoes the first; a kill leaves the old folder as `-old`."""
    aside = twin.with_name(f"{twin.name}-old")
    try:
        folder.rename(aside)
        twin.rename(folder)
    finally:
        if aside.exists():
            aside.rename(twin if folder.exists() else folder)
