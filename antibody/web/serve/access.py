"""Who may call `antibody serve`. Decided before any port is opened."""

import ipaddress

from antibody.core.errors import AntibodyError
from antibody.web.guards import LOOPBACK_NAMES, Access

TOKEN_VARIABLE = "ANTIBODY_SERVE_TOKEN"
OPEN_PATHS = ("/health",)


def serve_access(host: str, token: str | None) -> Access:
    token = (token or "").strip() or None
    if token and not (token.isascii() and token.isprintable()):
        raise AntibodyError("The token must be plain ASCII, so that a header can carry it.")
    if _is_loopback(host):
        return Access(token, LOOPBACK_NAMES | {host}, OPEN_PATHS)
    if token is None:
        raise AntibodyError(
            f"Serving on {host or 'every address'} lets other machines in, so it needs a token. "
            f"Set {TOKEN_VARIABLE} to a long random string, or leave out --host."
        )
    # Its callers know it by names that cannot be listed here. The token stands in for them.
    return Access(token, None, OPEN_PATHS)


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
