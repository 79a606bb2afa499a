"""What the names of columns say about the nodes in them."""

from __future__ import annotations

from collections.abc import Sequence

from dgl_slr.io.columns import is_number, words

_OPPOSITE_WORDS = [
    ("source", "target"), ("from", "to"), ("src", "dst"), ("src", "tgt"), ("src", "dest"),
    ("source", "destination"), ("origin", "destination"), ("head", "tail"), ("sender", "receiver"),
    ("sender", "recipient"), ("bait", "prey"), ("start", "end"), ("subject", "object"),
]  # fmt: skip
_OPPOSITE_LETTERS = [("1", "2"), ("a", "b"), ("u", "v"), ("i", "j")]

# Two nouns of one group may name the same nodes, as employee and manager do. Nouns of two groups cannot. A noun that
# may name an account like any other, such as channel or seller, must not stand in another group than user.
_NODE_TYPES = {
    "person": "user uid person people member customer client buyer shopper visitor reader reviewer viewer listener "
    "author actor director player student pupil teacher patient doctor employee manager friend follower followee "
    "ego alter caller callee contact voter investor inventor researcher developer",
    "item": "item iid product article asin sku isbn movie film book song track album video game anime app recipe "
    "paper publication document post question patent repo repository course",
    "group": "group club event venue business restaurant company organization organisation committee project school "
    "university shop store hotel",
    "artist": "artist band",
    "playlist": "playlist",
    "topic": "tag hashtag keyword topic category genre skill ingredient",
    "drug": "drug compound chemical ligand",
    "gene": "gene protein",
    "disease": "disease phenotype symptom",
}
_TYPE_OF_NOUN = {noun: node_type for node_type, nouns in _NODE_TYPES.items() for noun in nouns.split()}
_ID_WORDS = {"node", "vertex", "interactor", "participant", "id", "name", "label", "parent", "child"}
_R_NAMES = ("V1", "V2", "X1", "X2")  # What R calls unnamed columns.
_VALUE_WORDS = {
    "time",
    "timestamp",
    "ts",
    "date",
    "datetime",
    "year",
    "month",
    "day",
    "score",
    "weight",
    "count",
    "rating",
}
_PLAIN_OPENERS = {first for first, _ in _OPPOSITE_WORDS + _OPPOSITE_LETTERS} - {"start"}


def opposed_columns(names: Sequence[object]) -> list[tuple[int, int]]:
    """The pairs of columns whose names differ only as opposites do.

    Examples
    --------
    >>> opposed_columns(["id", "node_2", "node_1"])
    [(2, 1)]
    """
    return _opposed(names, _OPPOSITE_WORDS + _OPPOSITE_LETTERS)


def names_opposites(names: Sequence[object]) -> bool:
    """Whether two names differ as source and target do, and not just by a number or a letter, as ids might."""
    return bool(_opposed(names, _OPPOSITE_WORDS))


def _opposed(names: Sequence[object], opposites: list[tuple[str, str]]) -> list[tuple[int, int]]:
    split = [() if is_number(name) else tuple(words(name)) for name in names]
    column_of = {name: at for at, name in reversed(list(enumerate(split)))}
    found = []
    for first, second in opposites:
        for at, name in enumerate(split):
            if first in name:
                partner = tuple(second if word == first else word for word in name)
                if partner in column_of:
                    found.append((at, column_of[partner]))
    return found


def named_ends(names: Sequence[object]) -> list[tuple[int, int]]:
    """The opposed columns that hold the two ends of a link.

    Examples
    --------
    >>> named_ends(["start_time", "end_time", "from_user", "to_user"])
    [(2, 3)]
    >>> named_ends(["id", "friend1", "friend2", "friend3"])
    []
    """
    opposed = opposed_columns(names)
    plain = [pair for pair in opposed if words(names[pair[0]]) == ["source"]]
    if plain:
        return plain
    all_names = {tuple(words(name)) for name in names}

    def holds_ends(pair: tuple[int, int]) -> bool:
        name = words(names[pair[0]])
        has_third = "1" in name and tuple("3" if word == "1" else word for word in name) in all_names
        if has_third or is_value_name(names[pair[0]]):
            return False
        return max(pair) == 1 or set(name) <= _PLAIN_OPENERS or any(map(_is_node_word, name))

    return list(filter(holds_ends, opposed))


def is_node_name(name: object) -> bool:
    """Whether a name says only that its column holds nodes, as `userId`, `Gene A` and `node_1` do."""
    if name in _R_NAMES:
        return True
    nouns = [word for word in words(name) if len(word) > 1 and not word.isdecimal()]
    return bool(nouns) and all(map(_is_node_word, nouns))


def is_value_name(name: object) -> bool:
    """Whether a name says that its column holds times or amounts, as `start_time` does."""
    return bool(_VALUE_WORDS & set(words(name)))


def node_type(name: object) -> str | None:
    """The type of node that a name stands for, if its last noun is a usual one.

    Examples
    --------
    >>> node_type("userId"), node_type("movie_id"), node_type("paper_author"), node_type("x")
    ('person', 'item', 'person', None)
    """
    nouns = [word for word in words(name) if word not in _ID_WORDS and not word.isdecimal()]
    return _type_of(nouns[-1]) if nouns else None


def _type_of(word: str) -> str | None:
    for noun in (word, word.removesuffix("s"), word.removesuffix("id"), word.removesuffix("name")):
        if noun in _TYPE_OF_NOUN:
            return _TYPE_OF_NOUN[noun]
    return None


def _is_node_word(word: str) -> bool:
    return word in _ID_WORDS or _type_of(word) is not None
