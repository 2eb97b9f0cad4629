"""Conditions in CEL (https://cel.dev), as `where` and `applies_to` hold them."""

import re
import sys
import threading
from collections.abc import Iterator, Mapping
from functools import lru_cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from typing import Any

from antibody.core.errors import AntibodyError, FieldError, not_one_of
from antibody.core.text import one_line

KeyPath = tuple[str, ...]
# The keys that are read of a value, and of each of those in turn. Empty where all of it is read.
Reads = dict[str, "Reads"]

STRING = (
    r"""(?:[bB]?[rR](?:\"{3}.*?\"{3}|'{3}.*?'{3}|"[^"]*"|'[^']*')"""
    r"""|[bB]?(?:\"{3}(?:\\.|[^\\])*?\"{3}|'{3}(?:\\.|[^\\])*?'{3}"""
    r"""|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'))"""
)
PATH = r"[A-Za-z_]\w*+(?:\.[A-Za-z_]\w*+)*"

_TOKEN = re.compile(
    rf"{STRING}|//[^\n]*|(?P<member>\.\s*)?(?P<path>{PATH})(?P<called>(?=\s*\())?|&&|\|\||\w+|.",
    re.DOTALL,
)
_LONGEST = 2000
_TYPE_NAMES = ("bool", "bytes", "double", "int", "list", "map", "null_type", "string", "uint")
_MACRO_VARIABLE = re.compile(r"\.\s*(?:all|exists|exists_one|existsOne|filter|map)\s*\(\s*(\w+)")
_FUNCTIONS = (
    *("size", "contains", "startsWith", "endsWith", "matches", "type", "dyn", "int", "uint"),
    *("double", "string", "bytes", "timestamp", "duration", "getFullYear", "getMonth", "getDate"),
    *("getDayOfYear", "getDayOfMonth", "getDayOfWeek", "getHours", "getMinutes", "getSeconds"),
    "getMilliseconds",
)
# The library has these in Python, in a module that is slow to import.
_EXTENSIONS = (
    *("lowerAscii", "upperAscii", "trim", "split", "substring", "indexOf", "join"),
    *("sum", "min", "max", "distinct"),
)
_loading = threading.Lock()


class ConditionError(AntibodyError):
    """A condition has no answer for these values."""


class Condition:
    """Make one with `compile_condition`."""

    def __init__(self, source: str, program: Any) -> None:
        self.source = source
        self.paths = frozenset(paths_in(source))
        self.reads: Reads = {}
        for path in sorted(self.paths, key=len):
            if not any(path[:length] in self.paths for length in range(1, len(path))):
                branch = self.reads
                for name in path:
                    branch = branch.setdefault(name, {})
        self._program = program
        self._functions: dict[str, Any] = {}
        if wanted := set(program.functions()).intersection(_EXTENSIONS):
            from cel.stdlib import STDLIB_FUNCTIONS

            self._functions = {name: STDLIB_FUNCTIONS[name] for name in wanted}

    def holds(self, variables: Mapping[str, object]) -> bool:
        """Raises ConditionError."""
        values = {name: trimmed(each, self.reads.get(name, {})) for name, each in variables.items()}
        try:
            answer = self._program.execute(values | self._functions)
        except KeyError as error:
            key = str(error.args[0])
            path = next((".".join(each) for each in sorted(self.paths) if key in each[1:]), None)
            guard = f"has({path})" if path else "has()"
            raise ConditionError(
                f"there is no key {key[:60]!r}. If it is optional, test for it first with {guard}."
            ) from None
        except Exception as error:  # The library maps CEL's errors onto many of Python's.
            raise ConditionError(_in_brief(error)) from None
        if not isinstance(answer, bool):
            raise ConditionError("its value is not true or false. Compare it with something.")
        return answer


def compile_condition(source: object, variables: tuple[str, ...], field: str) -> Condition:
    """Raises FieldError. `variables` are the names that it may use."""
    if not isinstance(source, str) or not source.strip():
        example = f'{variables[0]}.kind == "gift"'
        raise FieldError(field, f"must be a CEL condition in single quotes, such as '{example}'.")
    return _compiled(source.strip(), variables, field)


@lru_cache(maxsize=4096)
def _compiled(source: str, variables: tuple[str, ...], field: str) -> Condition:
    if len(source) > _LONGEST:
        raise FieldError(field, f"is longer than {_LONGEST:,} characters. Shorten it.")
    try:
        program = _library().compile(source)
    except ValueError as error:
        place = re.search(r"<input>:\d+:(\d+):", str(error))
        raise FieldError(
            field,
            f"is not valid CEL{f' at character {place[1]}' if place else ''}: "
            f"{one_line(source, 80)}. Write == to compare, && for and, || for or and ! for not, "
            "and put text in double quotes.",
        ) from None
    known = {*variables, *_TYPE_NAMES, "type", *_MACRO_VARIABLE.findall(source)}
    for name in program.variables():
        if name not in known and name.isidentifier():
            raise FieldError(field, f"{not_one_of(name, variables)} Put text in double quotes.")
    for name in program.functions():
        if re.fullmatch(r"[a-zA-Z]\w*", name) and name not in (*_FUNCTIONS, *_EXTENSIONS):
            raise FieldError(field, f"the function {not_one_of(name, (*_FUNCTIONS, *_EXTENSIONS))}")
    return Condition(source, program)


def _library() -> Any:
    """Only the compiled module: the package also imports its own REPL, which takes 0.2 s."""
    with _loading:
        if "cel.cel" not in sys.modules:
            package = find_spec("cel")
            spec = package and PathFinder.find_spec("cel.cel", package.submodule_search_locations)
            if not spec or not spec.loader:
                raise AntibodyError("CEL is missing. Run: pip install common-expression-language")
            module = module_from_spec(spec)
            spec.loader.exec_module(module)
            sys.modules["cel.cel"] = module
        return sys.modules["cel.cel"]


def trimmed(value: object, reads: Reads) -> object:
    """The part of a value that a condition reads. Handing data to CEL costs more than the test.

    What has no keys, such as an error's text in place of a record, becomes an empty map, so that
    `has()` guards that too.
    """
    if not reads:
        return value
    if not isinstance(value, dict):
        return {}
    return {key: trimmed(value[key], inner) for key, inner in reads.items() if key in value}


def paths_in(source: str) -> Iterator[KeyPath]:
    """Each variable that is used, with the keys that follow it: `args.seat.row`."""
    for token in _TOKEN.finditer(source):
        if token["path"] and not token["member"]:
            path = tuple(token["path"].split("."))
            if path := path if token["called"] is None else path[:-1]:
                yield path


def guards_for(path: KeyPath, prefix: str = "") -> list[str]:
    """The clauses that keep a reading of this path from raising."""
    return [f"has({prefix}{'.'.join(path[:length])})" for length in range(2, len(path) + 1)]


def operands(source: str, operator: str) -> list[str]:
    """The parts that `&&` or `||` joins, if that is the outermost operator; else the whole."""
    looser = ("?", "||") if operator == "&&" else ("?",)
    parts, start, depth = [], 0, 0
    for token in _TOKEN.finditer(source):
        depth += (token[0] in ("(", "[", "{")) - (token[0] in (")", "]", "}"))
        if depth == 0 and token[0] in looser:
            return [source.strip()]
        if depth == 0 and token[0] == operator:
            parts.append(source[start : token.start()].strip())
            start = token.end()
    return [*parts, source[start:].strip()]


def _in_brief(error: Exception) -> str:
    # A method that does not suit its value is reported as undefined.
    if isinstance(error, TypeError) or str(error).startswith("Undefined variable or function"):
        return (
            "a value has the wrong type. Convert it with int(), double() or string(), "
            "or test it first, as in type(result) == map."
        )
    return f"{one_line(str(error), 120).rstrip('.')}."
