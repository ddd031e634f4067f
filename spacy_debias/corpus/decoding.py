"""Opens a text file in whatever encoding it was saved in."""

import codecs
import re
from pathlib import Path
from typing import TextIO

from ..errors import DebiasError
from ..progress import logger

BOMS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
SAMPLE_BYTES = 2**20
UTF8_LETTER = re.compile(rb"[\xc2\xc3][\x80-\xbf]|[\xe2\xe3][\x80-\xbf]{2}|\xf0\x9f[\x80-\xbf]{2}")


def open_text(path: Path, encoding: str) -> TextIO:
    return path.open(encoding=encoding, newline="")


def find_encoding(path: Path, given: str | None) -> str:
    """An encoding in which the whole file decodes. It guesses only where a guess is safe."""
    with path.open("rb") as file:
        sample = file.read(SAMPLE_BYTES)
    encoding = given or next((name for bom, name in BOMS.items() if sample.startswith(bom)), None)
    if encoding is None and sample.count(0) > len(sample) / 10:
        encoding = "utf-16-le" if sample[1::2].count(0) > sample[::2].count(0) else "utf-16-be"
    try:
        if encoding and codecs.lookup(encoding).name == "utf-8":
            encoding = "utf-8-sig"
    except LookupError:
        raise DebiasError(f"Unknown encoding {given!r}. Try utf-8, utf-16 or cp1252.") from None
    line = _first_bad_line(path, encoding or "utf-8")
    if line is None:
        return encoding or "utf-8"
    # Western text has few accented letters, and they seldom come three in a row.
    western = (
        not UTF8_LETTER.search(sample)
        and len(re.findall(rb"[\x80-\xff]{3}", sample)) <= len(sample) / 2000 + 1
    )
    if encoding is None and western and _first_bad_line(path, "cp1252") is None:
        logger.info("%s is not UTF-8. Reading it as Windows-1252; --encoding overrules that.", path)
        return "cp1252"
    from charset_normalizer import from_bytes

    guess = None if UTF8_LETTER.search(sample) else from_bytes(sample).best()
    raise DebiasError(
        f"{path}, line {line}: this is not valid {encoding or 'UTF-8'} text. Save the file as "
        f"UTF-8, or give --encoding{f' (it looks like {guess.encoding})' if guess else ''}."
    )


def _first_bad_line(path: Path, encoding: str) -> int | None:
    decoder, line = codecs.getincrementaldecoder(encoding)(), 1
    with path.open("rb") as file:
        try:
            while chunk := file.read(SAMPLE_BYTES):
                line += decoder.decode(chunk).count("\n")
            decoder.decode(b"", final=True)
        except UnicodeDecodeError as error:
            return line + error.object[: error.start].count(b"\n")
        except UnicodeError:
            return line
    return None
