"""Request bodies for a server that may have no token."""

from starlette.requests import Request

from antibody.web.messages import HttpError, Shape, read_body


async def read_json(request: Request, shape: type[Shape]) -> Shape:
    """Another site's form can post text to this machine, but cannot call it JSON."""
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if media_type != "application/json":
        raise HttpError(415, "Send JSON, with the header 'Content-Type: application/json'.")
    return await read_body(request, shape)
