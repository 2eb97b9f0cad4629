"""The report formats that can be written to a file."""

from collections.abc import Callable

from antibody.reports import junit, markdown, sarif
from antibody.scan.report import ScanReport

FORMATS: dict[str, Callable[[ScanReport], str]] = {
    "junit": junit.render,
    "sarif": sarif.render,
    "markdown": markdown.render,
}
