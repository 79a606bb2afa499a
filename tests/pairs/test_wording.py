from dgl_slr.pairs.blocks import BLOCKS
from dgl_slr.pairs.blocks.base import Block
from dgl_slr.pairs.encoder import input_names
from dgl_slr.pairs.wording import meaning_of


def test_every_input_of_a_pair_has_words_of_its_own():
    for block in BLOCKS:
        for column in input_names((block,)).pairs:
            assert "score high on" not in meaning_of(block, column).format(source="ann", target="bob"), column


def test_a_new_block_brings_its_words_or_is_named(monkeypatch):
    monkeypatch.setitem(BLOCKS, "zodiac", Block)
    assert meaning_of("zodiac", "sign") == "They score high on zodiac"
    monkeypatch.setitem(BLOCKS, "zodiac", type("Zodiac", (Block,), {"meaning": {"sign": "They share a sign"}}))
    assert meaning_of("zodiac", "same sign") == "They share a sign"
