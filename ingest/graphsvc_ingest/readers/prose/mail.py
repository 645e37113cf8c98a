"""Mail: one saved message, or each of a mailbox. A reply's quotations are left out, as they repeat other messages."""

import mailbox
import re
from collections.abc import Iterator
from contextlib import closing, suppress
from email import message_from_bytes, policy
from email.message import EmailMessage
from email.utils import getaddresses, parsedate_to_datetime
from io import BytesIO
from pathlib import Path
from typing import IO, Any, cast

from graphsvc_core.errors import InputError
from graphsvc_ingest.readers import blocks
from graphsvc_ingest.readers.decoding import read_whole
from graphsvc_ingest.readers.kinds import Context
from graphsvc_ingest.readers.prose.html import html_text

_REPLY = re.compile(r"\s*(?:re|aw|sv|antw|odp|rif)(?:\[\d+\])?\s?:", re.I)
_FORWARD = re.compile(r"\s*(?:\[[^\]]*\]\s*)*(?:fwd?|wg|tr|rv|enc|vb|vs|i|doorst|pd)\s?:", re.I)
# Where Outlook and its like begin the earlier message, which they do not mark line by line.
_EARLIER = re.compile(
    r"^(?:-{2,9} ?(?:Original Message|Ursprüngliche Nachricht|Message d'origine) ?-{2,9}$"
    r"|(?:_{10,99}\n+)?(?:From|Von|De) ?: .*\n+(?:Sent|Gesendet|Envoyé|Enviado|Date) ?: .*\n+"
    r"(?:To|An|À|Para|Cc|Subject|Betreff|Objet|Asunto) ?: )",
    re.M | re.I,
)
_QUOTATION = re.compile(
    r"(?:^(?:(?:On|Am|Le|El) .{0,200}\n?)?.{0,200}(?:wrote|schrieb.{0,99}|a écrit ?|escribió):\n{1,3})?(?:^>.*\n?)+",
    re.M,
)
_HTML_QUOTATION = "blockquote[type=cite], .gmail_quote, .moz-cite-prefix, .yahoo_quoted"
_SIGNATURES = ("application/pkcs7-signature", "application/x-pkcs7-signature", "application/pgp-signature")


def read_mail(file: IO[bytes], context: Context) -> blocks.Read:
    try:
        message = message_from_bytes(file.read().removeprefix(b"\xef\xbb\xbf").lstrip(), policy=policy.default)
        if not message.keys():
            raise InputError("it is no mail: it has no headers.")
        subject, fields = blocks.one_line(_header(message, "subject")), _fields(message)
        heads = [
            f"{name.title()}: {_header(message, name)}" for name in ("from", "to", "cc", "date") if name in message
        ]
        is_reply = bool(_REPLY.match(subject) or "in-reply-to" in message) and not _FORWARD.match(subject)
        text = blocks.joined([blocks.paragraph("\n".join(heads)), *_parts(message, context, is_reply=is_reply)])
    except InputError:
        raise
    except Exception as error:  # the library has many for a malformed header
        raise InputError(f"it is a damaged mail ({type(error).__name__}).") from None
    return blocks.Read(subject, text, fields | ({"subject": subject} if subject else {}))


def messages_in(path: Path) -> Iterator[IO[bytes]]:
    with path.open("rb") as file:
        if not (opening := file.read(1000).lstrip()).startswith(b"From ") and opening:
            raise InputError("it is no mailbox: it does not begin with a From line.")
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


def _parts(part: EmailMessage, context: Context, *, is_reply: bool) -> Iterator[str]:
    kind, name = part.get_content_type(), part.get_filename() or ""
    if kind in ("multipart/encrypted", "application/pkcs7-mime"):
        context.warn("its body is encrypted, and was left out.")
    elif kind == "message/rfc822":
        inner = cast(EmailMessage, part.get_payload(0))
        yield _attached(name or _header(inner, "subject") or "mail", inner.as_bytes(), context, "mail")
    elif kind == "multipart/alternative":
        # The last is the richest: the plain one has lost tables and exponents, and may only say "see the HTML".
        forms = (own for own in reversed(list(part.iter_parts())) if own.get_content_type() != "text/calendar")
        texts = (blocks.joined(_parts(cast(EmailMessage, own), context, is_reply=is_reply)) for own in forms)
        yield next(filter(None, texts), "")
    elif part.is_multipart():
        for own in part.iter_parts():
            yield from _parts(cast(EmailMessage, own), context, is_reply=is_reply)
    elif kind in ("text/plain", "text/html") and not (name and part.is_attachment()):
        text = _decoded(part, context)
        text = html_text(text, without=_HTML_QUOTATION * is_reply) if kind == "text/html" else text
        yield (_EARLIER.split(_QUOTATION.sub("", text), 1)[0] if is_reply else text).strip()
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
