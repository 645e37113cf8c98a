"""The ranker's inputs, in order. ranker.npz stores these names, and is refused if they differ."""

# Of a candidate on its own. A kernel gives each group.
TERM_SIGNALS = (
    "bm25", "bm25 of names", "bm25 of uncommon words", "values", "fields", "cover", "best cover", "best sentence",
    "neighbouring terms in a sentence", "terms",
)  # fmt: skip
ORDER_SIGNALS = ("pairs", "rare pairs", "early terms")
CONTEXT_SIGNALS = (
    "bm25 with its neighbours", "matches around it", "best of its document", "early in its document",
    "documents are long",
)  # fmt: skip
SUBJECT_SIGNALS = ("subject asked", "whole subject asked")
MATCH_SIGNALS = (
    "cosine", "cosine near the best", "best cosine", "opening", "opening near the best", "walk",
    "walk's order of magnitude",
)  # fmt: skip
LINK_SIGNALS = (
    "link from the question", "about an entity of the question", "share of the question's entities",
    "any is about one", "all are hubs", "meeting", "near the best meeting", "meeting of what no passage joins",
    "near the best such meeting", "such a meeting from a hub",
)  # fmt: skip
LAST_SIGNALS = ("leads on", "length")
ALONE = TERM_SIGNALS + ORDER_SIGNALS + CONTEXT_SIGNALS + SUBJECT_SIGNALS + MATCH_SIGNALS + LINK_SIGNALS + LAST_SIGNALS
# Of a candidate after a chain.
AFTER = (
    "fresh bm25", "fresh bm25 outside names", "better bm25", "open terms", "open terms in one sentence",
    "open terms in its document", "open terms in its subject", "open word pairs", "its rarest open term",
    "the rarest open term", "share still open", "link from an unused entity", "about an unused entity",
    "names an unused entity", "second or later", "third or later", "fourth or later",
)  # fmt: skip
# From the chain's members to it: each by the best member.
BRIDGES = (
    "bridge", "bridge to its subject", "bridge by an asked fact", "bridge in a matching sentence",
    "bridge in a sentence of the relation", "rare bridge", "rare bridge by an asked fact",
    "rare bridge in a matching sentence", "rare bridge in the first sentence", "bridge at a meeting", "subject named",
    "whole subject named", "rare subject named", "same document", "next to it",
)  # fmt: skip
