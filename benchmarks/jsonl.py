"""Reading the benchmarks' data."""

import json
from pathlib import Path
from typing import Any


def rows(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]
