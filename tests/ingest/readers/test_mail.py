from email.message import EmailMessage

import pytest

from reader_support import read_file
from support import found

HEAD = """From: =?utf-8?q?Zo=C3=A9_Quill?= <zoe@example.org>
To: boris@example.org, "Tarn, Cyra" <cyra@example.org>
Date: Tue, 05 Mar 2024 14:00:00 +0100
"""
PLAIN = "Content-Type: text/plain; charset=iso-8859-1\nContent-Transfer-Encoding: quoted-printable\n"
HTML = "Content-Type: text/html\n"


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


@pytest.mark.parametrize("subject", ["RE: Dues", "Dues, for your eyes", "Továbbítás: Dues"])
@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ("On Monday, Boris Tarn wrote:\n> Who pays? Cyra does.\n", PLAIN),
        ("-----Original Message-----\nFrom: Boris\n\nWho pays?\nZQ: Cyra does.", PLAIN),
        ("From: Holm\nDate: 3 May\nTo: Ostby\nWho steers? Cyra does.", PLAIN),
        ('<div class="gmail_quote"><blockquote>Who pays?</blockquote>Cyra does.</div>', HTML),
        ('<blockquote type="cite">Who pays? <font color="red">Cyra does.</font></blockquote>', HTML),
    ],
)
def test_what_stands_in_or_after_a_quotation_is_kept(tmp_path, subject, body, kind):
    assert "Cyra does." in body_of(tmp_path, subject, f"See below.\n\n{body}", f"In-Reply-To: <a@example.org>\n{kind}")


def test_a_reply_in_a_mailbox_loses_only_a_word_for_word_copy_of_the_message_that_it_answers(tmp_path):
    asked = "Who pays for the tar this spring,\nand who will bring the brushes?"
    quoted = "Boris wrote:\n> Who pays for the tar\n> this spring, and who will bring the brushes?"
    messages = [
        ("Message-ID: <1@example.org>", asked),
        ("Message-ID: <2@example.org>\nIn-Reply-To: <1@example.org>", f"I do.\n\n{quoted}"),
        ("In-Reply-To: <2@example.org>", f"Thanks.\n\nZoe wrote:\nI do.\n\n{quoted}"),
        ("In-Reply-To: <1@example.org>", quoted.replace("tar\n", "tar (Cyra)\n")),
        ("In-Reply-To: <9@example.org>", quoted),
    ]
    box = "".join(f"From - Tue Mar  5 14:00:00 2024\n{HEAD}{ids}\n\n{body}\n\n" for ids, body in messages)
    bodies = [mail.text.split("\n\n", 1)[1] for mail in read_file(tmp_path, "a.mbox", box)]
    assert bodies == [asked, "I do.\n\nBoris wrote:", "Thanks.\n\nZoe wrote:", messages[3][1], quoted]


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
