"""Typed JSON in and out of a route. Every failure leaves as `{"error": "..."}`."""

from pathlib import PurePath
from typing import TypeVar

import msgspec
from starlette.requests import Request
from starlette.responses import Response

from antibody.core.errors import AntibodyError
from antibody.core.text import well_formed

Shape = TypeVar("Shape")


class HttpError(AntibodyError):
    """An expected failure with a status of its own. Any other AntibodyError is a 400."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def json_response(data: object, status: int = 200) -> Response:
    """Structs, dataclasses and plain values all work."""
    return Response(_ENCODER.encode(data), status, media_type="application/json")


def error_response(message: str, status: int) -> Response:
    return json_response({"error": well_formed(message)}, status)


async def read_body(request: Request, shape: type[Shape]) -> Shape:
    try:
        return msgspec.json.decode(await request.body(), type=shape)
    except msgspec.ValidationError as error:
        raise HttpError(400, f"The request does not fit this route: {error}.") from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise HttpError(400, f"The request is not valid JSON: {error}.") from None


def read_query(request: Request, shape: type[Shape]) -> Shape:
    """An empty parameter counts as absent, as a form's empty field does."""
    given = {name: value for name, value in request.query_params.items() if value}
    try:
        return msgspec.convert(given, shape, strict=False)
    except msgspec.ValidationError as error:
        raise HttpError(400, f"The address does not fit this route: {error}.") from None


def _encode_other(value: object) -> str:
    if isinstance(value, PurePath):
        return value.as_posix()
    raise NotImplementedError(f"{type(value).__name__} has no JSON form")


_ENCODER = msgspec.json.Encoder(enc_hook=_encode_other)
