"""Text as people save it: with a BOM, as UTF-16, or in a Windows code page."""

import codecs
from pathlib import Path

from antibody.core.errors import AntibodyError

# UTF-32 comes first because its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def sniff_encoding(head: bytes) -> str:
    """The Unicode encoding that a file's first bytes show. Its codec drops any BOM."""
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    sample = head[:256]
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if odd > len(sample) / 4 and even <= odd / 8:
        return "utf-16-le"
    if even > len(sample) / 4 and odd <= even / 8:
        return "utf-16-be"
    return "utf-8"


def decode_text(data: bytes) -> str:
    encoding = sniff_encoding(data)
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        lenient = data.decode(encoding, "replace")
    # Damaged UTF-8 still has valid multi-byte characters, and cp1252 almost never does.
    if encoding == "utf-8" and lenient.replace("\ufffd", "").isascii():
        return data.decode("cp1252", "replace")
    return lenient


def read_text(path: Path) -> str:
    try:
        return decode_text(path.read_bytes())
    except OSError as error:
        raise AntibodyError(f"Cannot read {path}: {error.strerror}.") from None
