"""The ranker's inputs. Each is declared here once, and its constant is its column in a table of signals.

docs/code.md says how to add one. A *term* is a stem, a value or a field of the question, and its *weight* is its share
of the question's idf. Most signals are a share of some best, so that they mean the same in any collection.
"""

ALONE: list[str] = []  # the names of the signals of a candidate on its own, by column
AFTER: list[str] = []  # the names of the signals of a candidate as the next passage of a chain, by column


def _alone(name: str) -> int:
    ALONE.append(name)
    return len(ALONE) - 1


def _after(name: str) -> int:
    AFTER.append(name)
    return len(AFTER) - 1


# How the candidate's words match: word_signals.py.
BM25 = _alone("bm25")
BM25_OF_NAMES = _alone("bm25 of names")  # from the terms that belong to the question's names
BM25_OF_UNCOMMON_WORDS = _alone("bm25 of uncommon words")  # each term weighed by how rare it is in English
VALUES = _alone("values")  # the weight of the dates, versions and codes that it holds
FIELDS = _alone("fields")  # the weight of the terms that its metadata holds
COVER = _alone("cover")  # the weight of all the terms that it holds
BEST_COVER = _alone("best cover")  # the greatest cover among the candidates
BEST_SENTENCE = _alone("best sentence")  # the greatest weight of terms in one sentence
NEIGHBOURING_TERMS = _alone("neighbouring terms in a sentence")  # the same for pairs of successive terms
TERMS = _alone("terms")  # how many the question has
PAIRS = _alone("pairs")  # the weight of successive terms that also follow each other in it
RARE_PAIRS = _alone("rare pairs")  # such pairs, weighed by how few candidates have them
EARLY_TERMS = _alone("early terms")  # the weight of its terms, which fades with the place where each first stands
# How the text around it matches: passage_signals.py.
BM25_WITH_NEIGHBOURS = _alone("bm25 with its neighbours")
MATCHES_AROUND = _alone("matches around it")
BEST_OF_DOCUMENT = _alone("best of its document")  # the best opening among the candidates of its document
EARLY_IN_DOCUMENT = _alone("early in its document")
DOCUMENTS_ARE_LONG = _alone("documents are long")  # those of the candidates that match well
# How its subject, the name of what it is about, matches: word_signals.py.
SUBJECT_ASKED = _alone("subject asked")  # the share of the subject's words that the question has
WHOLE_SUBJECT_ASKED = _alone("whole subject asked")
# Its vector, its worth as a seed, and the walk's mass at it: passage_signals.py.
COSINE = _alone("cosine")
COSINE_NEAR_BEST = _alone("cosine near the best")
BEST_COSINE = _alone("best cosine")  # how far the best passage stands out from the mean
OPENING = _alone("opening")
OPENING_NEAR_BEST = _alone("opening near the best")
WALK = _alone("walk")
WALK_MAGNITUDE = _alone("walk's order of magnitude")
# Its links from the question's entities, and the meetings of their walks: passage_signals.py.
LINK_FROM_QUESTION = _alone("link from the question")
ABOUT_AN_ENTITY = _alone("about an entity of the question")
SHARE_OF_ENTITIES = _alone("share of the question's entities")
ANY_IS_ABOUT_ONE = _alone("any is about one")  # the greatest ABOUT_AN_ENTITY among the candidates
ALL_ARE_HUBS = _alone("all are hubs")  # candidates name the question's entities, but no link from one is strong
MEETING = _alone("meeting")
NEAR_BEST_MEETING = _alone("near the best meeting")
MEETING_APART = _alone("meeting of what no passage joins")
NEAR_BEST_MEETING_APART = _alone("near the best such meeting")
MEETING_APART_FROM_HUB = _alone("such a meeting from a hub")
LEADS_ON = _alone("leads on")  # its best bridge to another document's candidate that adds terms
LENGTH = _alone("length")
# Its place in the question's scope, if that has one: search/ranker/scope_signals.py.
HAS_SCOPE = _alone("has a scope")
IN_SCOPE = _alone("in the scope")
SUBJECT_BM25 = _alone("bm25 of the subject")  # inside the scope, as a share of the best there
SUBJECT_COSINE = _alone("cosine of the subject")  # how near it is to the best there
NAMES_IN_SCOPE = _alone("bm25 of names in the scope")  # which tells nothing more there
# The judge's opinion, on the route `deep`: search/ranker/judging.py.
JUDGED = _alone("judged")
JUDGE = _alone("judge")  # 1 for the best logit, and falling evenly
JUDGE_NEAR_BEST = _alone("judge near the best")
JUDGE_SURE = _alone("judge is sure")  # by its own logit alone
BEST_JUDGE = _alone("best judge")  # the same of the best candidate

# What it adds to a chain: chain_signals.py. A term is *open* while no member of the chain holds it.
FRESH_BM25 = _after("fresh bm25")  # from terms that it matches much better than the chain does
FRESH_BM25_OUTSIDE_NAMES = _after("fresh bm25 outside names")
BETTER_BM25 = _after("better bm25")  # how far it exceeds the chain, term by term
OPEN_TERMS = _after("open terms")  # the share of the open weight that it holds
OPEN_TERMS_IN_SENTENCE = _after("open terms in one sentence")
OPEN_TERMS_IN_DOCUMENT = _after("open terms in its document")  # that the members' documents lack
OPEN_TERMS_IN_SUBJECT = _after("open terms in its subject")  # that the members' subjects lack
OPEN_WORD_PAIRS = _after("open word pairs")
ITS_RAREST_OPEN_TERM = _after("its rarest open term")
THE_RAREST_OPEN_TERM = _after("the rarest open term")
SHARE_STILL_OPEN = _after("share still open")
LINK_FROM_UNUSED_ENTITY = _after("link from an unused entity")  # of the question, beyond what the chain has of it
ABOUT_UNUSED_ENTITY = _after("about an unused entity")
NAMES_UNUSED_ENTITY = _after("names an unused entity")
SECOND_OR_LATER = _after("second or later")  # its place in the chain
THIRD_OR_LATER = _after("third or later")
FOURTH_OR_LATER = _after("fourth or later")
# How a member of the chain leads to it, each by the best member: chain_signals.py.
# A *bridge* is an entity that passages of two documents share, or two synonyms.
BRIDGE = _after("bridge")
BRIDGE_TO_SUBJECT = _after("bridge to its subject")
BRIDGE_BY_ASKED_FACT = _after("bridge by an asked fact")
BRIDGE_IN_MATCHING_SENTENCE = _after("bridge in a matching sentence")
BRIDGE_IN_RELATION_SENTENCE = _after("bridge in a sentence of the relation")  # which matches outside the names
RARE_BRIDGE = _after("rare bridge")
RARE_BRIDGE_BY_ASKED_FACT = _after("rare bridge by an asked fact")
RARE_BRIDGE_IN_MATCHING_SENTENCE = _after("rare bridge in a matching sentence")
RARE_BRIDGE_IN_FIRST_SENTENCE = _after("rare bridge in the first sentence")
BRIDGE_AT_MEETING = _after("bridge at a meeting")
SUBJECT_NAMED = _after("subject named")  # the share of its subject's words that the member has, and the question lacks
WHOLE_SUBJECT_NAMED = _after("whole subject named")
RARE_SUBJECT_NAMED = _after("rare subject named")
SAME_DOCUMENT = _after("same document")
NEXT_TO_IT = _after("next to it")
# The names of the scope that no member's document has: search/ranker/scope_signals.py.
OPEN_PART = _after("open part")  # the weight of those that its document has
SUBJECT_IN_OPEN_PART = _after("subject in an open part")
