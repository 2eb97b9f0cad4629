"""A bundle as a file: one JSON document with its signature inside. See spec/share.md."""

import json
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from antibody.core.errors import AntibodyError
from antibody.core.limits import Limits
from antibody.core.pattern import Action
from antibody.programs import Exited
from antibody.workspace.decoding import read_text

FORMAT = "antibody-share"  # Also the signature's namespace, so that no other use of a key fits.
SIGNERS = "allowed_signers"
_VERSION = 1

Name = Annotated[str, Meta(min_length=1, max_length=2000)]


class SharedCase(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    name: Name
    citations: tuple[Name, ...] = ()
    year: int | None = None
    court: str | None = None
    url: str | None = None
    source: str | None = None


class SharedPattern(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    ref: Name  # Its id and uid in the signer's own registry.
    name: Name
    checker: dict[str, Any]
    action: Action = "block"
    applies_to: str | None = None
    description: str = ""
    judge_prompt: str = ""


class Bundle(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """It has no place for a trusted case, a trace, a note or a verdict."""

    format: Literal["antibody-share"] = "antibody-share"
    version: int = _VERSION
    created: str
    fabricated: list[SharedCase]
    patterns: list[SharedPattern]


def signed(bundle: Bundle, key: Path) -> bytes:
    if not key.is_file():
        raise AntibodyError(f"There is no key at {key}. Make one: ssh-keygen -t ed25519 -f FILE")
    document = msgspec.to_builtins(bundle)
    result = _ssh_keygen("sign", "-n", FORMAT, "-f", key, given=_rendered(document))
    if result.code:
        raise AntibodyError(
            f"ssh-keygen could not sign with {key}: {result.last_complaint.rstrip('.')}. "
            "Give a private SSH key, or a public one whose private half is in your ssh-agent."
        )
    return _rendered(document | {"signature": result.stdout.decode().strip().splitlines()})


def verified(path: Path, signers: Path, limits: Limits) -> tuple[str, Bundle]:
    """The signer and the bundle. Nothing in it is believed before the signature is."""
    limits.enforce("conversation_mb", path.stat().st_size, str(path))
    data = path.read_bytes()
    try:
        document = json.loads(data)
        is_as_written = _rendered(document) == data
    except (ValueError, RecursionError):
        document, is_as_written = None, False
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise AntibodyError(
            f"{path} is not a bundle, or is damaged. Ask for the file that `share export` wrote."
        )
    lines = document.get("signature")
    if not isinstance(lines, list) or not all(isinstance(each, str) for each in lines):
        raise AntibodyError(f"{path} is not signed. Ask for the file that `share export` wrote.")
    if not is_as_written:
        raise AntibodyError(
            f"{path} was changed after it was signed, if only in its layout or line ends. "
            "Ask for it again, as an attachment or in a zip file."
        )
    del document["signature"]
    signer = _signer(path, _rendered(document), "\n".join(lines) + "\n", signers)
    if document.get("version") != _VERSION:
        raise AntibodyError(f"{path} is from a newer antibody. Upgrade to add it.")
    try:
        return signer, msgspec.convert(document, Bundle)
    except msgspec.ValidationError as error:
        raise AntibodyError(f"{path} holds what a bundle may not ({error}).") from None


def _signer(path: Path, content: bytes, signature: str, signers: Path) -> str:
    with TemporaryDirectory() as folder:
        signature_file, trusted = Path(folder, "signature"), Path(folder, SIGNERS)
        signature_file.write_bytes(signature.encode())
        listed = read_text(signers).splitlines() if signers.exists() else []
        trusted.write_bytes("".join(f"{line}\n" for line in listed).encode())
        common = ("-n", FORMAT, "-s", signature_file)
        intact = _ssh_keygen("check-novalidate", *common, given=content)
        if intact.code:
            raise AntibodyError(
                f"{path} was changed after it was signed. Nothing was added. Ask for it again."
            )
        found = _ssh_keygen("find-principals", "-f", trusted, "-s", signature_file)
        for name in found.stdout.decode("utf-8", "replace").splitlines():
            result = _ssh_keygen("verify", *common, "-f", trusted, "-I", name, given=content)
            if not result.code:
                return name
    key = intact.stdout.decode("utf-8", "replace").partition(" with ")[2].strip()
    raise AntibodyError(
        f"{path} is signed with {key or 'a key'}, which {signers} does not allow. If you trust its "
        "owner, get their public key from them, and add a line there: their@email ssh-ed25519 AAAA…"
    )


def _rendered(document: object) -> bytes:
    return (json.dumps(document, indent=2, ensure_ascii=False) + "\n").encode()


def _ssh_keygen(*arguments: str | Path, given: bytes = b"") -> Exited:
    if not (program := shutil.which("ssh-keygen")):
        raise AntibodyError("Sharing needs ssh-keygen, from OpenSSH 8.2 or newer. Install it.")
    # Not through a Runner, whose programs have no terminal at which to ask for a passphrase.
    ran = subprocess.run([program, "-Y", *arguments], input=given, capture_output=True, check=False)
    return Exited(ran.returncode, ran.stdout, ran.stderr)
