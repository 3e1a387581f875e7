"""Transcriber folders, `.ne` files and tables of themes."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpus_fixtures.broadcasts import (
    BULLETIN,
    between,
    event,
    transcript,
    turn,
    write_decoda,
    write_ester,
    write_programme,
    write_quaero,
)
from corpus_fixtures.sound import pitch, prepared_rows, write_text
from hf_slu import SLUError
from hf_slu.corpora.formats.spans import Span, tag
from hf_slu.corpora.formats.word_mapping import counterparts, equal_words
from hf_slu.text.tagged import TaggedText


def texts(output, split="train"):
    return [row["text"] for row in prepared_rows(output, split).values()]


@pytest.mark.parametrize("split", ["train", "validation", "test"])
def test_ester_gives_a_row_a_segment_and_counts_those_it_skips(source, convert, split):
    write_ester(source)
    output, summaries = convert("ester2")
    rows = list(prepared_rows(output, split).values())
    assert [(row["text"], row["duration"]) for row in rows] == [
        ("grève à <loc.admi> Tournelac </loc.admi> .", 1),
        ("le pré préfet reçoit 12 élus", 1),
        ("<org.edu> le lycée de <loc.admi> Valbrune </loc.admi> </org.edu>", 2),
        ("selon <pers.hum> Corentin Pradel </pers.hum>", 1),
        ("sur radio point f r", 1),
    ]
    assert [pitch(rows[index]) for index in (0, 1, 3, 4)] == [300, 400, 900, 1100]
    assert (rows[0]["speaker"], rows[2]["speaker"]) == (
        "Maëlle Ondrève",
        f"{rows[2]['conversation']}/invité#1",
    )
    reasons = ("overlapping speech", "no speaker", "foreign language", "not transcribed")
    assert summaries[split].skipped == dict.fromkeys(reasons, 1)
    assert summaries[split].repaired == {"unclosed concept ended": 1}


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (f"à {event('loc.admi', 'next')} Valbrune demain", ["à <loc.admi> Valbrune </loc.admi> demain"]),
        (f"à Valbrune {event('loc.admi', 'previous')} demain", ["à <loc.admi> Valbrune </loc.admi> demain"]),
        (
            between("org.gsp", between("loc.admi", "Sète")),
            ["<org.gsp> <loc.admi> Sète </loc.admi> </org.gsp>"],
        ),
        (between("loc.admi/org.gsp", "Sète"), ["<loc.admi/org.gsp> Sète </loc.admi/org.gsp>"]),
        (f"un {between('en', 'deal', 'language')} signé", ["un deal signé"]),
        (f"page {between('(URL:) a point b', 'a . b', 'pronounce')} ici", ["page a point b ici"]),
        (f"oui <Sync time='1'/> {event('conv', kind='noise')} brouhaha", ["oui"]),
        (
            f"oui <Sync time='0.5'/> {between('nontrans', 'a <Sync time=' + repr('1') + '/> b', 'noise')}",
            ["oui"],
        ),
        (f"trop {event('pers.hum', 'end')} tôt {between('pers.hum', '')}", ["trop tôt"]),
        ("2 &lt; 3 <!-- note --> [rire] voilà", ["2 3 voilà"]),
    ],
)
def test_events_become_concepts_or_words_or_nothing(source, convert, content, expected):
    write_programme(source / "a.trs", transcript(turn(0, 2, content)))
    assert texts(convert("transcriber")[0]) == expected


@pytest.mark.parametrize(
    ("declared", "saved"),
    [("UTF-8", "iso-8859-1"), ("ISO-8859-1", "utf-8-sig"), ("windows-1252", "cp1252"), ("UTF-16", "utf-16")],
)
def test_a_file_is_read_whatever_encoding_it_declares(source, convert, declared, saved):
    words = "un cœur déçu" if saved != "iso-8859-1" else "déçu"
    write_programme(source / "a.trs", transcript(turn(0, 1, words), encoding=declared), encoding=saved)
    assert texts(convert("transcriber")[0]) == [words]


def test_no_dtd_or_entity_is_read(source, convert):
    write_text(source / "trans-14.dtd", '<!ENTITY mot "caché"> not even a valid DTD')
    write_programme(source / "a.trs", transcript(turn(0, 1, "bonjour")))
    assert texts(convert("transcriber")[0]) == ["bonjour"]
    secret = write_text(source / "secret.txt", "caché")
    for doctype in (
        'SYSTEM "trans-14.dtd"',
        f'[<!ENTITY mot SYSTEM "{secret.as_uri()}">]',
        '[<!ENTITY mot "x">]',
    ):
        xml = transcript(turn(0, 1, "un &mot;")).replace('SYSTEM "trans-14.dtd"', doctype)
        write_programme(source / "a.trs", xml)
        with pytest.raises(SLUError, match=r"a.trs: the XML entity &mot; is not read"):
            convert("transcriber")


def test_malformed_xml_names_its_file_and_line(source, convert):
    write_programme(source / "a.trs", transcript(turn(0, 1, "R & D")))
    with pytest.raises(SLUError, match=r"a.trs: malformed XML.*line 6"):
        convert("transcriber")


def test_of_two_transcripts_of_a_recording_the_annotated_one_is_kept(source, convert):
    write_programme(source / "a_plain/x.trs", transcript(turn(0, 1, "à Sète")), source / "x.wav")
    write_programme(
        source / "b_tagged/x.trs", transcript(turn(0, 1, between("loc", "Sète"))), source / "x.wav"
    )
    output, summaries = convert("ester2")
    assert texts(output) == ["<loc> Sète </loc>"]
    assert summaries["train"].skipped == {"second transcript of one recording": 1}


def test_one_recording_cannot_be_in_two_splits(source, convert):
    for split in ("train", "test"):
        write_programme(source / split / "x.trs", BULLETIN, source / "x.wav")
    with pytest.raises(SLUError, match="one recording, but are in different splits"):
        convert("ester2")


def test_files_of_one_name_keep_their_own_audio(source, convert):
    write_programme(source / "mon/trs/x.trs", transcript(turn(0, 1, "lundi")), source / "mon/wav/x.wav")
    write_programme(source / "tue/trs/x.trs", transcript(turn(0, 1, "mardi")), source / "tue/wav/x.wav")
    (source / "tue/wav/x.wav").write_bytes(b"damaged")
    output, summaries = convert("transcriber")
    assert list(prepared_rows(output)) == ["mon/trs/x_0001"]
    assert summaries["train"].skipped == {"unreadable audio": 1}


def test_quaero_entities_are_laid_on_the_timed_words(source, convert):
    write_quaero(source)
    output, summaries = convert("quaero")
    town = "<loc.adm.town> {} </loc.adm.town>".format
    assert list(summaries) == ["train", "validation", "test"]
    assert texts(output, "test") == [
        "dès <time.hour.abs> <val> 20 </val> <unit> h </unit> <val> 30, </val> </time.hour.abs> "
        f"l' <org.ent> Orchestre de {town('Valbrune')} </org.ent>",
        "joue ce soir",
        "euh avec le <pers.ind> <title> <func.ind> chef </func.ind> </title> "
        "<name.first> Corentin </name.first> <name.last> Pradel </name.last> </pers.ind>",
        f"vers {town('Tournelac-')} <org.adm> {town('Valbrune')} </org.adm> enfin",
    ]
    assert (summaries["test"].skipped, summaries["test"].repaired) == ({"words not in the .ne file": 1}, {})


def test_a_damaged_or_unpaired_ne_file_is_counted(source, convert):
    write_programme(
        source / "a.trs", transcript(turn(0, 1, "il part en mille neuf cent pour Sète et y reste"))
    )
    write_text(
        source / "a.ne",
        "il part en <year> 1900 </year> </val> pour <loc.fac> Sète\net y <val> bien </val> reste",
    )
    write_programme(source / "b.trs", transcript(turn(0, 1, "sans entités")))
    write_text(source / "c.ne", "sans audio")
    output, summaries = convert("etape")
    assert texts(output) == [
        "il part en <year> mille neuf cent </year> pour <loc.fac> Sète </loc.fac> et y reste"
    ]
    assert summaries["train"].skipped == {"no .ne file": 1, ".ne file with no .trs file": 1}
    assert summaries["train"].repaired == {
        "closing mark with no concept removed": 1,
        "unclosed concept ended": 1,
        "entity not in the transcript removed": 1,
    }


def test_a_programme_too_long_for_one_table_still_aligns():
    source = [f"{number:05d}" for number in random.Random(0).choices(range(3000), k=45_000)]
    target = [*source[:20_000], *["euh"] * 500, *source[20_000:]]
    found = counterparts(source, target, equal_words(source, target))
    assert [positions.start for positions in found] == [*range(20_000), *range(20_500, 45_500)]


WORDS = st.lists(st.sampled_from(["a", "b", "abcd", "abce"]), max_size=8)


@settings(max_examples=60)
@given(WORDS, WORDS)
def test_counterparts_stay_in_order(source, target):
    found = counterparts(source, target, equal_words(source, target))
    for edges in ([each.start for each in found], [each.stop for each in found]):
        assert (
            len(edges) == len(source) and edges == sorted(edges) and set(edges) <= {*range(len(target) + 1)}
        )


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), max_size=6))
def test_any_spans_give_well_formed_text_and_lose_no_concept(edges):
    text = tag(list("abcde"), [Span(f"c{index}", *sorted(pair)) for index, pair in enumerate(edges)])
    assert TaggedText.parse(str(text)) == text
    assert len(text.concepts) == sum(start != stop for start, stop in edges)


def test_decoda_themes_and_splits_come_from_the_table(source, convert, caplog):
    write_decoda(source)
    output, summaries = convert("decoda", themes=source / "themes.csv")
    themes = {
        s: {row["conversation"]: row["intent"] for row in prepared_rows(output, s).values()}
        for s in summaries
    }
    assert themes == {
        "train": {"appel_1": "objets trouvés", "appel_4": None},
        "validation": {"appel_2": "tarifs"},
        "test": {"appel_3": "tarifs"},
    }
    assert "no theme, so no intent, such as appel_4" in caplog.text


def test_a_theme_table_from_a_french_spreadsheet(source, convert):
    write_decoda(source)
    table = write_text(
        source / "t.csv", "Appels\r\n\r\nFichier;Thème\r\nAPPEL_2.TRS; état du trafic\r\n", "cp1252"
    )
    assert convert("decoda", themes=table)[1]["train"].intents == {"état du trafic": 2}


def test_a_theme_typed_in_several_ways_is_one_theme(source, convert):
    write_decoda(source)
    table = write_text(source / "t.csv", "id,theme\nappel_1,Objets perdus\nappel_2,OBJETS\xa0PERDUS.\n")
    assert convert("decoda", themes=table)[1]["train"].intents == {"Objets perdus": 4}


def test_two_themes_for_one_call_are_refused(source, convert):
    write_decoda(source)
    table = write_text(source / "t.csv", "id,theme\nappel_1,tarifs\nappel_1.wav,horaires\n")
    with pytest.raises(SLUError, match=r"row 3: appel_1 has another theme or split at .*row 2"):
        convert("decoda", themes=table)
