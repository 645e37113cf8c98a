"""Mail: one saved message, or each of a mailbox.

Quotations are kept, because people type answers into them and the quoted message may be nowhere else. The exception
is certain: a reply in a mailbox ends with the whole of the message that it answers, word for word.
"""

import mailbox
import re
from base64 import b64decode
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from email import message_from_bytes, policy
from email.message import EmailMessage
from email.utils import getaddresses, parsedate_to_datetime
from io import BytesIO
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

from graphsvc_core.errors import InputError
from graphsvc_core.text.keys import digest
from graphsvc_ingest.readers import blocks
from graphsvc_ingest.readers.decoding import read_whole
from graphsvc_ingest.readers.kinds import Context
from graphsvc_ingest.readers.prose.html import html_text

_WORD = re.compile(r"[^\s>]+")  # a quotation has its lines marked with ">", and wrapped anew
_LEAST_QUOTED_WORDS = 10  # fewer, such as "Approved. Thanks!", may well be the sender's own
_SIGNATURES = ("application/pkcs7-signature", "application/x-pkcs7-signature", "application/pgp-signature")


class _Body(NamedTuple):
    """Enough of a message's text to know it again."""

    words: int
    digest: str

    @classmethod
    def of(cls, words: Sequence[re.Match[str]]) -> "_Body":
        return cls(len(words), digest([word[0] for word in words]))


class Threads:
    """The messages of one mailbox that have been read, by their Message-ID."""

    def __init__(self) -> None:
        self._bodies: dict[str, _Body] = {}

    def without_repetition(self, message: EmailMessage, body: str) -> str:
        """The body of `message`, less the one that it answers if it ends with all of that. Remembers it too."""
        words = list(_WORD.finditer(body))
        answered = self._bodies.get(_header(message, "in-reply-to").strip())
        if id := _header(message, "message-id").strip():
            self._bodies[id] = _Body.of(words)
        if answered is None or not _LEAST_QUOTED_WORDS <= answered.words < len(words):
            return body
        quoted = words[-answered.words :]
        return body[: quoted[0].start()].rstrip("> \t\n") if _Body.of(quoted) == answered else body


def read_mail(file: IO[bytes], context: Context, threads: Threads | None = None) -> blocks.Read:
    try:
        content = file.read()
        if b"\0" in content[:4]:  # UTF-16, as Notepad and PowerShell save it
            content = read_whole(BytesIO(content), context.warn).encode()
            content = re.sub(rb'(?i)(charset="?)(?:utf-16\w*|unicode)', rb"\1utf-8", content)
        message = message_from_bytes(content.removeprefix(b"\xef\xbb\xbf").lstrip(), policy=policy.default)
        if not message.keys():
            raise InputError("it is no mail: it has no headers.")
        subject = blocks.one_line(_header(message, "subject"))
        fields = _fields(message)
        heads = [
            f"{name.title()}: {_header(message, name)}" for name in ("from", "to", "cc", "date") if name in message
        ]
        parts = list(_parts(message, context))
        if threads and parts:
            parts[0] = threads.without_repetition(message, parts[0])
        text = blocks.joined([blocks.paragraph("\n".join(heads)), *parts])
    except InputError:
        raise
    except Exception as error:  # the library has many for a malformed header
        raise InputError(f"it is a damaged mail ({type(error).__name__}).") from None
    return blocks.Read(subject, text, fields | ({"subject": subject} if subject else {}))


def messages_in(path: Path) -> Iterator[IO[bytes]]:
    with path.open("rb") as file:
        if not (opening := file.read(1000).lstrip()).startswith(b"From ") and opening:
            raise InputError("it is no mailbox: it does not begin with a From line.")
        if b"\r" in opening and b"\n" not in opening:
            raise InputError("its lines end in CR alone, as on an old Mac. Save it with LF or CRLF.")
    with closing(mailbox.mbox(path, create=False)) as box:
        for key in box.iterkeys():
            yield BytesIO(re.sub(rb"(?m)^>(>*From )", rb"\1", box.get_bytes(key)))


def _header(message: EmailMessage, name: str) -> str:
    return ", ".join(map(str, message.get_all(name, ())))


def _fields(message: EmailMessage) -> dict[str, Any]:
    """People are listed by address and by name, so that a filter can take either."""
    fields: dict[str, Any] = {}
    for name in ("from", "to", "cc"):
        if people := [
            part for who, address in getaddresses([_header(message, name)]) for part in (address, who) if part
        ]:
            fields[name] = people
    with suppress(ValueError):
        fields["date"] = parsedate_to_datetime(_header(message, "date")).isoformat()
    return fields


def _parts(part: EmailMessage, context: Context) -> Iterator[str]:
    kind = part.get_content_type()
    name = part.get_filename() or ""
    if kind in ("multipart/encrypted", "application/pkcs7-mime"):
        context.warn("its body is encrypted, and was left out.")
    elif kind == "message/rfc822":
        inner = cast(EmailMessage, part.get_payload(0))
        content = inner.as_bytes()
        if _header(part, "content-transfer-encoding").lower() == "base64":  # which the standard forbids
            content = b64decode(content)
        yield _attached(name or _header(inner, "subject") or "mail", content, context, "mail")
    elif kind == "multipart/alternative":
        # The last is the richest: the plain one has lost tables and exponents, and may only say "see the HTML".
        forms = (own for own in reversed(list(part.iter_parts())) if own.get_content_type() != "text/calendar")
        texts = (blocks.joined(_parts(cast(EmailMessage, own), context)) for own in forms)
        yield next(filter(None, texts), "")
    elif part.is_multipart():
        for own in part.iter_parts():
            yield from _parts(cast(EmailMessage, own), context)
    elif kind in ("text/plain", "text/html") and not (name and part.is_attachment()):
        text = _decoded(part, context)
        yield (html_text(text) if kind == "text/html" else text).strip()
    elif kind not in _SIGNATURES and (part.is_attachment() or (name and not kind.startswith("image/"))):
        yield _attached(name or kind, cast(bytes, part.get_payload(decode=True)), context)


def _decoded(part: EmailMessage, context: Context) -> str:
    content = cast(bytes, part.get_payload(decode=True))
    charset = part.get_content_charset("utf-8").replace(
        "iso-8859-1", "cp1252", part.get_content_charset() == "iso-8859-1"
    )
    with suppress(LookupError, UnicodeError):
        return content.decode(charset).replace("\r\n", "\n")
    return read_whole(BytesIO(content), context.warn)


def _attached(name: str, content: bytes, context: Context, kind: str | None = None) -> str:
    return blocks.joined(
        [blocks.heading(1, f"Attachment: {name}"), context.embedded(name, content, kind).replace("\f", "\n")]
    )
