from email.message import EmailMessage

import pytest

from reader_support import read_file
from support import found

HEAD = """From: =?utf-8?q?Zo=C3=A9_Quill?= <zoe@example.org>
To: boris@example.org, "Tarn, Cyra" <cyra@example.org>
Date: Tue, 05 Mar 2024 14:00:00 +0100
"""
PLAIN = "Content-Type: text/plain; charset=iso-8859-1\nContent-Transfer-Encoding: quoted-printable\n"


def body_of(tmp_path, subject, body, kind=PLAIN):
    return read_file(tmp_path, "a.eml", f"{HEAD}Subject: {subject}\n{kind}\n{body}")[0].text.split("\n\n", 1)[1]


def test_the_headers_are_metadata(tmp_path):
    [mail] = read_file(tmp_path, "a.eml", f"{HEAD}Subject: Dues\n{PLAIN}\nThe caf=E9 costs =805.".replace("\n", "\r\n"))
    assert (mail.title, mail.text.split("\n\n")[1]) == ("Dues", "The café costs €5.")
    assert mail.metadata == {
        "from": ["zoe@example.org", "Zoé Quill"],
        "to": ["boris@example.org", "cyra@example.org", "Tarn, Cyra"],
        "date": "2024-03-05T14:00:00+01:00",
        "subject": "Dues",
    }


@pytest.mark.parametrize(
    ("quoted", "kind"),
    [
        ("On Mon, 4 Mar 2024, Boris Tarn\n<boris@example.org> wrote:\n> Earlier.\n>> Still.\n", PLAIN),
        ("-----Original Message-----\nFrom: Boris\n\nEarlier.", PLAIN),
        ("From: Boris Tarn\nSent: Monday\nTo: Zoe\n\nEarlier.", PLAIN),
        ('<div class="gmail_quote">Boris wrote:<blockquote>Earlier.</blockquote></div>', "Content-Type: text/html\n"),
    ],
)
def test_a_reply_loses_its_quotation_and_a_forward_keeps_it(tmp_path, quoted, kind):
    assert body_of(tmp_path, "RE: Dues", f"Agreed.\n\n{quoted}", kind) == "Agreed."
    assert "Earlier." in body_of(tmp_path, "Fwd: Dues", f"See below.\n\n{quoted}", kind)


def test_attachments_are_read_and_one_that_cannot_be_is_named(tmp_path, caplog):
    mail, inner = EmailMessage(), EmailMessage()
    mail["Subject"], inner["Subject"] = "Dues", "Old"
    inner.set_content("The old dues.")
    mail.set_content("10 3")
    mail.add_alternative("<p>10<sup>3</sup>", subtype="html")
    mail.add_attachment("Boat,Fee\nHeron,40\n", subtype="csv", filename="fees.csv")
    mail.add_attachment(b"%PDF cut", "application", "pdf", filename="deed.pdf")
    mail.add_attachment(inner)
    assert read_file(tmp_path, "a.eml", mail.as_bytes())[0].text.split("\n\n") == [
        *("10^3", "# Attachment: fees.csv", "Boat: Heron; Fee: 40.", "# Attachment: deed.pdf"),
        *("# Attachment: Old", "The old dues."),
    ]
    assert "deed.pdf: it is damaged" in caplog.text


def test_a_mailbox_gives_a_document_for_each_message(graph, tmp_path):
    later = HEAD.replace("05 Mar", "09 Apr").replace("zoe@", "ada@")
    messages = [f"{HEAD}Subject: Dues\n\nPay.\n>From today.\n", f"{later}Subject: Tar\n\nBuy tar.\n"]
    (tmp_path / "a.mbox").write_text("".join(f"From - Tue Mar  5 14:00:00 2024\n{own}\n" for own in messages))
    graph.index(tmp_path / "a.mbox", source="s")
    assert graph.document("s/a.mbox#message-1").text.endswith("Pay.\nFrom today.")
    for filter in ({"from": "ada@example.org"}, {"date": {"gt": "31 Mar 2024"}}):
        assert found(graph.search("dues", filter=filter)) == ["s/a.mbox#message-2"]


def test_a_tagged_forward_and_a_reply_that_lists_a_journey_lose_nothing(tmp_path):
    assert "Terms." in body_of(tmp_path, "[EXT] FW: Lease", "> Terms.", f"In-Reply-To: <a@example.org>\n{PLAIN}")
    assert "Seat 4A" in body_of(tmp_path, "Re: Trip", "Booked.\nFrom: Holm\nDate: 3 May\nSeat 4A")
