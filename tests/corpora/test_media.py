"""MEDIA and PORTMEDIA."""

import pytest

from corpus_fixtures.dialogues import CALLER_HERTZ, concept, semantic_transcript, write_media, write_portmedia
from corpus_fixtures.sound import pitch, prepared_rows, write_recording, write_text
from hf_slu import SLUError
from hf_slu.text.tagged import TaggedText
from hf_slu.text.transforms import LabelTransform


def edit(root, name, old, new):
    (path,) = root.rglob(name)
    assert old.encode("latin-1") in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old.encode("latin-1"), new.encode("latin-1")))


def test_a_turn_has_full_labels_values_and_the_prompt(source, convert):
    write_media(source)
    output, _ = convert("media")
    row = prepared_rows(output)["11_2_spk"]
    del row["audio"]
    assert row == {
        "id": "11_2_spk",
        "duration": 1.5,
        "text": "bah <command-tache> je voudrais louer </command-tache> "
        "<nombre-chambre-reservation> trois chambres </nombre-chambre-reservation> "
        "<localisation-lieuRelatif-general-hotel> près de l'écluse </localisation-lieuRelatif-general-hotel>",
        "concepts": [{"value": "reservation"}, {"value": "3"}, {"value": "ecluse"}],
        "intent": None,
        "speaker": "appelant_11",
        "language": "fr",
        "prompt": "que désirez-vous",
        "conversation": "11",
    }


def test_null_mode_malformed_specifier_and_empty_value(source, convert):
    write_media(source)
    row = prepared_rows(convert("media")[0])["11_3_spk"]
    label = "temps-jour-semaine-relative-reservation"
    assert (row["text"], row["concepts"]) == (f"enfin <{label}> dès jeudi </{label}>", [{"value": None}])


def test_relax_gives_back_the_concept_attribute(source, convert):
    write_media(source)
    output, _ = convert("media")
    rows = prepared_rows(output, "test") | prepared_rows(output, "test2")
    relaxed = (LabelTransform("relax")(TaggedText.parse(row["text"])) for row in rows.values())
    assert {concept.label for text in relaxed for concept in text.concepts} == {
        *("command-tache", "nombre-chambre", "localisation-lieuRelatif"),
        *("temps-jour-semaine", "sejour-nbNuit", "reponse"),
    }


@pytest.mark.parametrize("suffix", [".wav", ".opus"])
def test_every_split_has_the_callers_channel(source, convert, suffix):
    write_media(source, suffix)
    output, summaries = convert("media")
    rows = {split: prepared_rows(output, split).values() for split in summaries}
    assert {split: {row["conversation"] for row in rows[split]} for split in rows} == {
        "train": {"11", "12"},
        "validation": {"21"},
        "test": {"31"},
        "test2": {"41", "42"},
    }
    assert {pitch(row) for split in rows for row in rows[split]} == {CALLER_HERTZ}


@pytest.mark.parametrize("missing", [["audioFilename"], ["channelLeft"], ["audioFilename", "channelLeft"]])
def test_the_channel_is_found_without_its_attributes(source, convert, missing):
    write_media(source)
    for attribute in missing:
        edit(source, "media_testHC_a_blanc.xml", attribute, f"no{attribute}")
    assert {pitch(row) for row in prepared_rows(convert("media")[0], "validation").values()} == {CALLER_HERTZ}


def test_every_turn_is_written_or_counted(source, convert):
    write_media(source)
    test = convert("media")[1]["test"]
    assert test.utterances == 2
    assert test.skipped == {"operator's turn": 1, "no words": 1, "zero length": 1, "outside the recording": 1}


def test_words_with_no_annotation_are_not_passed_off_as_having_no_concept(source, convert):
    write_media(source)
    edit(source, "media_testHC.xml", 'withContext="false"', 'withContext="true"')
    test = convert("media")[1]["test"]
    assert (test.utterances, test.skipped["no semantic annotation"]) == (0, 4)


def test_test2_keeps_turns_whole_and_mends_dialogue_70(source, convert):
    write_media(source)
    xml = semantic_transcript(concept("bon"), concept("au revoir", "command-dial"), end=344.408)
    write_text(source / "semantizer_files/70_HC.xml", xml, "iso-8859-1")
    write_recording(source / "70.wav", 322, [(1, 321, 300)], rate=1000)
    output, summaries = convert("media")
    rows = prepared_rows(output, "test2")
    label = "sejour-nbNuit-reservation"
    assert rows["41_0002"]["text"] == f"plutôt <{label}> six nuits </{label}>"
    assert rows["41_0002"]["prompt"] == "je vous écoute"
    assert rows["70_0003"]["duration"] == 321 - 2.5
    assert summaries["test2"].repaired == {"known wrong end time corrected": 1}


def test_a_bad_time_names_its_line(source, convert):
    write_media(source)
    edit(source, "media_lot1.xml", 'startTime="2.5"', 'startTime="tard"')
    with pytest.raises(SLUError, match=r"media_lot1.xml, line \d+: startTime is not a time: 'tard'"):
        convert("media")


def test_portmedia_splits_before_it_drops_the_wrong_dialogue(source, convert):
    write_portmedia(source)
    output, summaries = convert("portmedia")
    rows = {split: prepared_rows(output, split) for split in summaries}
    assert {split: sorted({row["conversation"][-3:] for row in rows[split].values()}) for split in rows} == {
        "train": ["885", "886", "888"],
        "validation": ["889"],
        "test": ["890", "891"],
    }
    assert summaries["train"].skipped["dialogue annotated on the wrong audio"] == 1
    row = rows["train"]["08730_885_0002"]
    assert row["text"] == "il me faut <nb-billets> cinq places </nb-billets>"
    assert (row["concepts"], row["language"], pitch(row)) == ([{"value": "5"}], "fr", CALLER_HERTZ)


def test_italian_portmedia_reads_its_damaged_files(source, convert):
    write_portmedia(source)
    rows = prepared_rows(convert("portmedia", language="it")[0])
    for name in ("08730_305", "08730_306"):
        assert rows[f"{name}_0002"]["text"] == "<sejour-nbNuit> per 4 notti </sejour-nbNuit>"
        assert (rows[f"{name}_0003"]["text"], rows[f"{name}_0003"]["language"]) == (
            "<reponse> sì </reponse>",
            "it",
        )


def test_portmedia_in_lebenchmarks_layout_with_an_unclosed_concept(source, convert):
    unclosed = '<SemDebut concept="nb-billets" valeur="2"/> deux ' + concept("pour ce soir", "temps-date")
    write_text(source / "BLOCK00/trs/08730_1.trs", semantic_transcript(unclosed, "fin"), "iso-8859-1")
    write_recording(source / "BLOCK00/wav/08730_1.wav", 4, [(1, 4, 500)])
    output, summaries = convert("portmedia")
    text = prepared_rows(output)["08730_1_0002"]["text"]
    assert text == "<nb-billets> deux </nb-billets> <temps-date> pour ce soir </temps-date>"
    assert summaries["train"].repaired == {"unclosed concept ended": 1}


def test_test2_spells_the_malformed_specifier_as_the_other_splits_do(source, convert):
    write_media(source)
    xml = semantic_transcript(concept("demain", "temps-dateRelative-reservation"), "fin")
    write_text(source / "semantizer_files/70_HC.xml", xml, "iso-8859-1")
    write_recording(source / "70.wav", 4, [(1, 3, 300)])
    labels = convert("media")[1]["test2"].labels
    assert "temps-date-relative-reservation" in labels
    assert "temps-dateRelative-reservation" not in labels
