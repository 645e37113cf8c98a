"""The wording of the path-finding corpora. All of it is invented. No world's wording is used by another.

In a sentence, {x} is the member, {hub} one or several hubs, {other} another member, and {town} and {year} are noise.
"""

from typing import NamedTuple


class Side(NamedTuple):
    hubs: str  # their names, or patterns for them, where {} is an invented word
    sentences: str


class World(NamedTuple):
    """Each text holds alternatives, between bars."""

    members: str
    first: Side
    second: Side
    asides: str
    titles: str
    questions: str
    mentions: int = 1000  # of each hub


DEV = {
    "players": World(
        "{} {}",
        Side(
            "{} Rovers|{} Athletic|Real {}",
            "{x} played in goal for {hub}.|{x} is a former winger. She spent six seasons with {hub}.|"
            "In {year}, {x} signed for {hub}.|The squad of {hub} once included {x}.",
        ),
        Side(
            "{} Medal|Order of {}|{} Cup",
            "{x} was awarded the {hub}.|The {hub} went to {x} in {year}.|"
            "{x} is a keen volunteer. That work earned her the {hub}.|Among the holders of the {hub} is {x}.",
        ),
        "She lives in {town}.|A rival of those years was {other}.|The match at {town} drew a record crowd.|"
        "An injury cut short the {year} season.|{other} wrote the foreword to the yearbook.",
        "Club notes {}|Honours list {}",
        "Which {a} player has received the {b}?|Who won the {b} and played for {a}?|"
        "Name a footballer with ties to both {a} and the {b}.",
        mentions=300,
    ),
    "ships": World(
        "{} Star|Lady {}|{} {}",
        Side(
            "{} Shipyard|{} Dock Company|{} Marine Works",
            "The {x} was launched by {hub} in {year}.|{hub} laid the keel of the {x}.|"
            "The {x} is a steel coaster. Her hull came from {hub}.|Work on the {x} was done at {hub}.",
        ),
        Side(
            "{} Line|{} Packet Service|{} Freight",
            "The {x} sailed under charter to {hub}.|For some years {hub} ran the {x}.|"
            "The {x} was a familiar sight. She carried mail for {hub}.|Cargo of {hub} travelled aboard the {x}.",
        ),
        "Her home port was {town}.|In {year} she collided with the {other}.|A model stands in the museum at {town}.|"
        "The boilers were replaced twice.|The {other} was of a similar size.",
        "Harbour log {}|Register entry {}",
        "What vessel built at {a} was operated by {b}?|Which ship links {a} with {b}?|"
        "{b} chartered which boat from the slips of {a}?",
        mentions=300,
    ),
    "growers": World(
        "{} {}|{} Farm|{} Estate",
        Side(
            "{} Valley|{} Downs|Vale of {}",
            "{x} holds land in the {hub}.|The fields of {x} lie in the {hub}.|"
            "{x} has farmed since {year}, always in the {hub}.|Visitors to the {hub} pass the gate of {x}.",
        ),
        Side(
            "barley|apples|honey|garlic|wool|cheese",
            "{x} produces {hub}.|{x} is run by two sisters. They sell {hub}.|"
            "Shops praise the {hub} from {x}.|In {year}, {x} switched to {hub}.",
        ),
        "The market is at {town}.|{other} lent a tractor.|A flood came in {year}.|"
        "Some of the work is shared with {other}.|The road from {town} is narrow.",
        "Parish page {}|Show report {}",
        "Who in the {a} produces {b}?|Where can I buy {b} from the {a}?|Which {a} holding is known for {b}?",
        mentions=300,
    ),
    "researchers": World(
        "{} {}",
        Side(
            "{} University|{} Institute of Technology|University of {}",
            "{x} is a professor at {hub}.|{x} grew up abroad. He now teaches at {hub}.|"
            "{hub} appointed {x} to a chair in {year}.|Students at {hub} know {x} as a patient lecturer.|"
            "After a doctorate, {x} joined the faculty of {hub}.",
        ),
        Side(
            "{} syndrome|{}'s disease|{} Fever",
            "{x} studies {hub}.|A {year} paper by {x} traced the causes of {hub}.|"
            "{x} runs a small laboratory. Its subject is {hub}.|Research into {hub} owes much to {x}.|"
            "A grant will let {x} test a treatment for {hub}.",
        ),
        "He spoke at a congress in {town}.|{other} reviewed the work.|The funding ran out in {year}.|"
        "A second team, led by {other}, disagrees.|His family comes from {town}.|Further results are expected.",
        "Newsletter item {}|Press release {}",
        "Which {a} professor works on {b}?|Who at {a} does research on {b}?|"
        "I need an expert in {b} who is affiliated with {a}. Who is there?|which scientist is tied to both {a} and {b}",
    ),
}

TEST = {
    "suppliers": World(
        "{} Industries|{} Components|{} & {}|{} Group",
        Side(
            "{} Motors|{} Aerospace|{} Rail",
            "{x} supplies bearings to {hub}.|{hub} renewed a contract with {x} in {year}.|"
            "{x} is a family firm. Most of its output goes to {hub}.|Parts for {hub} are machined by {x}.|"
            "Last spring {x} won an order from {hub}.",
        ),
        Side(
            "{} Capital|Bank of {}|{} Pension Fund",
            "{x} is partly owned by {hub}.|{hub} bought a stake in {x}.|"
            "{x} was short of cash in {year}. It turned to {hub} for a loan.|The backers of {x} include {hub}.|"
            "Money from {hub} paid for a new plant at {x}.",
        ),
        "Its head office is in {town}.|{other} competes in the same market.|Sales fell in {year}.|"
        "A merger with {other} was called off.|A warehouse in {town} was closed.|The board meets each quarter.",
        "Filing {}|Market brief {}",
        "Which supplier of {a} is financed by {b}?|What company does business with both {a} and {b}?|"
        "{b} has invested in which {a} vendor?|find the firm that sells to {a} and has {b} as a backer",
    ),
    "compounds": World(
        "{}mab|{}tinib|{}zole",
        Side(
            "{}-2 kinase|{} receptor|{} Protease",
            "{x} inhibits {hub}.|In cell cultures, {x} bound tightly to {hub}.|"
            "{x} is a small molecule. It acts on {hub}.|The activity of {hub} drops in the presence of {x}.|"
            "A screen in {year} found that {x} blocks {hub}.",
        ),
        Side(
            "{} Pharma|{} Laboratories|{} Therapeutics",
            "{x} is licensed to {hub}.|{hub} began trials of {x} in {year}.|"
            "{x} has been on sale since {year}. It is distributed by {hub}.|Patents on {x} are held by {hub}.|"
            "Production of {x} has moved to {hub}.",
        ),
        "It was first made in {town}.|The control group received {other}.|Side effects were mild.|"
        "It should not be taken with {other}.|A clinic in {town} enrolled forty patients.|The dose is given daily.",
        "Abstract {}|Bulletin {}",
        "Which drug from {b} targets {a}?|What inhibitor of {a} does {b} sell?|"
        "Is there a compound connected to both {a} and {b}?|which {b} product acts against {a}",
    ),
}
