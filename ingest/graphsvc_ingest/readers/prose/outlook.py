"""An Outlook message (.msg). It is made into an ordinary mail, and read as one."""

from email.message import EmailMessage
from email.utils import formataddr
from io import BytesIO
from typing import IO

from oxmsg import Message

from graphsvc_core.errors import InputError
from graphsvc_ingest.readers import blocks
from graphsvc_ingest.readers.kinds import Context


def read_msg(file: IO[bytes], context: Context) -> blocks.Read:
    try:
        mail = _as_mail(Message.load(file.read()), context).as_bytes()
    except Exception as error:  # the library has many
        raise InputError(
            f"it is damaged, or is no Outlook message ({type(error).__name__}). Save it as .eml."
        ) from None
    return context.read("mail", BytesIO(mail))


def _as_mail(message: Message, context: Context) -> EmailMessage:
    mail = EmailMessage()
    sent = {name.lower(): value for name, value in message.message_headers.items()}  # only a received one has them
    recipients = ", ".join(
        formataddr((own.name, own.email_address)) for own in message.recipients if own.name.isascii()
    )
    others = (own.name for own in message.recipients if not own.name.isascii())
    headers = {
        "Subject": message.subject,
        "From": sent.get("from") or message.sender,
        "To": sent.get("to") or ", ".join(filter(None, [recipients, *others])),
        "Cc": sent.get("cc"),
    }
    for name, value in headers.items():
        if value or name == "Subject":
            mail[name] = blocks.one_line(value or "")
    if message.sent_date:
        mail["Date"] = message.sent_date
    if html := message.html_body:
        mail.set_content(html, subtype="html")
    else:
        mail.set_content(message.body or "")
    for attachment in message.attachments:
        if attachment.attached_by_value and attachment.file_bytes is not None:
            mail.add_attachment(attachment.file_bytes, "application", "octet-stream", filename=attachment.file_name)
        else:
            context.warn("an attached message or object was left out. Save it as a file of its own.")
    return mail
