from hf_slu.text.tagged import TaggedText
from hf_slu.text.turns import Conversation


def test_a_concept_is_not_broken_by_the_other_side():
    sides = [
        TaggedText.parse("to <trip> <to> la rochelle </to> </trip> please"),
        TaggedText.parse("<ok> yes </ok>"),
    ]
    conversation = Conversation.of(sides, [[0, 1, 3, 4], [2]])
    assert str(conversation.text) == "to <trip> <to> la rochelle </to> </trip> <ok> yes </ok> please"
    assert conversation.words(["abcd", "e"]) == list("abced")
