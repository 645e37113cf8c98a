"""Countries, regions and large cities, which a text seldom troubles to call places."""

_PLACES = """africa, america, antarctica, asia, europe, afghanistan, albania, algeria, angola, argentina, armenia,
    australia, austria, bangladesh, belarus, belgium, bolivia, bosnia, brazil, britain, bulgaria, cambodia, cameroon,
    canada, chile, china, colombia, congo, croatia, cuba, cyprus, czechia, denmark, ecuador, egypt, england, estonia,
    ethiopia, finland, france, germany, ghana, greece, guatemala, haiti, hungary, iceland, india, indonesia, iran, iraq,
    ireland, israel, italy, jamaica, japan, kazakhstan, kenya, korea, kuwait, laos, latvia, lebanon, libya, lithuania,
    luxembourg, malaysia, malta, mexico, morocco, myanmar, nepal, netherlands, new zealand, nigeria, norway, oman,
    pakistan, panama, peru, philippines, poland, portugal, qatar, romania, russia, rwanda, saudi arabia, scotland,
    senegal, serbia, singapore, slovakia, slovenia, somalia, south africa, south korea, spain, sri lanka, sudan, sweden,
    switzerland, syria, taiwan, tanzania, thailand, tunisia, turkey, uganda, ukraine, uruguay, venezuela, vietnam,
    wales, yemen, zambia, zimbabwe, alabama, alaska, arizona, california, colorado, connecticut, florida, hawaii,
    illinois, indiana, iowa, kansas, kentucky, louisiana, maryland, massachusetts, michigan, minnesota, missouri,
    nevada, new jersey, new york, ohio, oklahoma, oregon, pennsylvania, tennessee, texas, utah, wisconsin, alberta,
    ontario, quebec, abu dhabi, amsterdam, athens, atlanta, auckland, bangalore, bangkok, barcelona, beijing, belfast,
    bergen, berlin, birmingham, boston, bristol, brussels, budapest, buenos aires, cairo, cambridge, cardiff, chicago,
    copenhagen, dallas, delhi, denver, detroit, dubai, dublin, edinburgh, frankfurt, geneva, glasgow, hamburg, helsinki,
    hong kong, houston, istanbul, jakarta, jerusalem, johannesburg, lagos, leeds, lisbon, liverpool, london,
    los angeles, lyon, madrid, manchester, manila, melbourne, miami, milan, montreal, moscow, mumbai, munich, nairobi,
    oslo, ottawa, oxford, paris, philadelphia, prague, rome, rotterdam, san francisco, seattle, seoul, shanghai,
    stockholm, sydney, tokyo, toronto, vancouver, vienna, warsaw, zurich, zürich"""

PLACES = frozenset(" ".join(name.split()) for name in _PLACES.split(","))
PLACE_ACRONYMS = frozenset({"dc", "drc", "eu", "ny", "nyc", "nys", "prc", "uae", "uk", "us", "usa", "ussr"})
