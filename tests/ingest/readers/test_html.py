import pytest

from reader_support import read_file

PAGE = """<!doctype html><title>Ada Quill | Harbour Wiki</title><style>p {color: red}</style>
<header><a href="/">Harbour Wiki</a></header><nav><a href="/a">All pages</a></nav>
<div class="breadcrumbs"><a href="/">Home</a> / <a href="/p">People</a></div>
<article><header><h1>Ada <em>Quill</em><a class="headerlink" href="#">¶</a></h1></header>
<p>She wrote to <a href="/b">Boris
   Tarn</a>&nbsp;&amp; caf&eacute; owners.<script>track()</script><span hidden>Unseen.</span>
<ul class="menu"><li>Oysters<li><p>Bread</ul><pre># not a heading
  indented</pre><footer>Written in 1887.</footer></article><footer>© Harbour Wiki</footer>"""


def text_of(tmp_path, source):
    return read_file(tmp_path, "a.HTM", source)[0].text


def test_the_content_is_kept_and_scripts_and_navigation_are_not(tmp_path):
    [document] = read_file(tmp_path, "a.html", PAGE)
    assert document.title == "Ada Quill"
    assert document.text.split("\n\n") == [
        "# Ada Quill",
        "She wrote to Boris Tarn & café owners.",
        "- Oysters",
        "- Bread",
        "```\n# not a heading\n  indented\n```",
        "Written in 1887.",
    ]


@pytest.mark.parametrize(
    ("rows", "text"),
    [
        (
            "<tr><th>Ship<th>Port<tr><td>Petrel<td rowspan=2>Kelmouth<tr><td>Heron",
            "Ship: Petrel; Port: Kelmouth.\nShip: Heron; Port: Kelmouth.",
        ),
        ("<tr><th colspan=2>Fleet<tr><th>Ship<th>Port<tr><td>Petrel<td>Ost", "Fleet.\nShip: Petrel; Port: Ost."),
        ("<tr><td>Heron<td>Ada<td>Skerrow<tr><td>Petrel<td>Bo<td>Holm", "Heron; Ada; Skerrow.\nPetrel; Bo; Holm."),
        (
            "<tr><th rowspan=2>Ship<th colspan=2>Size<tr><th>Length<th>Beam<tr><td>Heron<td>30<td>8",
            "Ship: Heron; Size Length: 30; Size Beam: 8.",
        ),
        ("<tr><th>Born<td>1849<tr><th>Died<td>1931", "Born; 1849.\nDied; 1931."),
        ("<tr><th>Ship<th>In<th>Out<tr><td>Petrel<td>4<td>4", "Ship: Petrel; In: 4; Out: 4."),
        ("<tr><td><h1>Title</h1><p>One.<td><p>Two.", "# Title\n\nOne.\n\nTwo."),
    ],
)
def test_each_row_of_a_table_can_be_read_alone(tmp_path, rows, text):
    assert text_of(tmp_path, f"<table>{rows}</table>") == text


@pytest.mark.parametrize(("declared", "saved"), [("koi8-r", "koi8-r"), ("koi8-r", "utf-8"), ("utf-8", "utf-16")])
def test_a_declared_encoding_is_believed_unless_the_file_was_saved_again_as_unicode(tmp_path, declared, saved):
    assert text_of(tmp_path, f'<meta charset="{declared}"><p>Мир'.encode(saved)) == "Мир"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("<div>" * 300 + "Deep", "nested"),
        ("<div>" * 200_000, "nested"),
        ("<div id=app></div><script></script>", "scripts"),
    ],
    ids=["deep", "very deep", "an app"],
)
def test_a_page_that_cannot_be_read_is_listed(tmp_path, source, cause):
    assert cause in read_file(tmp_path, "a.html", source)[0].message


def test_tags_that_are_never_closed_are_no_reason_to_refuse(tmp_path):
    assert text_of(tmp_path, "<font size=2>Word<br>" * 900) == "\n".join(["Word"] * 900)


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (
            "10<sup>6</sup> cells on the 1<sup>st</sup> cost <del>100</del><ins>80</ins>",
            "10^6 cells on the 1st cost 80",
        ),
        ("<h2><button>Who built it?</button></h2><p>Ada.<button>Share</button>", "## Who built it?\n\nAda."),
        ("<div><header><h2>Launched</h2><p>By Ada</header></div>", "## Launched\n\nBy Ada"),
    ],
)
def test_numbers_stay_apart_and_headings_in_buttons_and_headers_stay(tmp_path, source, text):
    assert text_of(tmp_path, source) == text


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (
            "<ol start=3 type=a><li>x<li value=9>y<ol type=I><li>z</ol><li hidden>h<li>w</ol>",
            "c. x\n\ni. y\n\nI. z\n\nj. w",
        ),
        (
            "<table><tr><td>Monday<td>open<td>all day<tr><td>Friday<td>shut<td>none",
            "Monday; open; all day.\nFriday; shut; none.",
        ),
        ('<span style="text-decoration: line-through">90</span> 70', "~~90~~ 70"),
        ("<ol reversed><li>x<li>y</ol>", "2. x\n\n1. y"),
        ('<head><title/><script src="a.js" /></head><p>Kept.<textarea/><br/>Too.', "Kept.\nToo."),
        ("<table><tr><th>A<th hidden>Key<th>B<tr><td>1<td style='display: none'>9<td>2</table>", "A: 1; B: 2."),
        (
            "<table><tr><td><b>Skipper</b><td><strong>Berth</strong><tr><td><b>Ada</b><td>North</table>",
            "Skipper: Ada; Berth: North.",
        ),
        ('5 <font face="Symbol">m</font>m, 2<span style="vertical-align:super">n</span>', "5 µm, 2^n"),
        ("<math><mfrac><mn>5</mn><mn>16</mn></mfrac></math> inch", "5/16 inch"),
        (
            'See <a href="old%20rules.html#dues">the rules</a> or <a href="https://a.example/b.html">this</a>.',
            "See [the rules](old rules.html) or this.",
        ),
    ],
)
def test_numbers_hidden_cells_bold_headers_formulas_and_links(tmp_path, source, text):
    assert text_of(tmp_path, source) == text
