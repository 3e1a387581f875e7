from dataclasses import asdict
from typing import get_args

import pydantic
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_slu import SLUError
from hf_slu.text.tagged import TaggedText
from hf_slu.text.transforms import LabelSet, LabelTransform
from tagged_strategies import well_formed

NESTED = "voici la <func.ind> <kind> maire </kind> de <loc.adm.town> <name> Sète </name> > > ce soir"


def apply(written, **settings):
    return str(LabelTransform(**settings)(TaggedText.parse(written)))


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, NESTED),
        ({"labels": "words"}, "voici la maire de Sète ce soir"),
        ({"labels": "entities"}, "voici la maire de <loc> Sète > ce soir"),
        ({"labels": "types"}, "voici la <func.ind> maire de <loc.adm.town> Sète > > ce soir"),
        ({"labels": "entities", "star": True}, "* <loc> Sète > *"),
        ({"rename": {"loc.*": "place", "kind": "job"}}, "voici la <job> maire > de <place> Sète > ce soir"),
    ],
)
def test_transforms_of_nested_entities(settings, expected):
    assert apply(NESTED, **settings) == str(TaggedText.parse(expected))


def test_ester_labels_join_the_eight_classes_and_components_do_not():
    written = "<fonc.pol> a > <loc.admi/org.gsp> b > <time-modifier> c > <amount> d >"
    assert apply(written, labels="entities") == "<func> a </func> <loc> b </loc> c <amount> d </amount>"


def test_segments_keep_the_boundaries_between_neighbours():
    assert apply("<x> a > <y> b > c", labels="segments") == "<concept> a </concept> <concept> b </concept> c"


@pytest.mark.parametrize(
    ("full", "relaxed"),
    [
        ("sejour-nbNuit-reservation", "sejour-nbNuit"),
        ("temps-jour-mois-debut", "temps-jour-mois"),
        ("temps-dateRelative-reservation", "temps-date"),
        ("temps-plageRelative", "temps-plageRelative"),
        ("nombre-chambre-reservation", "nombre-chambre"),
        ("nombre-chambre-disponible-hotel", "nombre-chambre-disponible"),
        ("nombreNonDigit-chambre", "nombreNonDigit"),
        ("nom-piece", "nom-piece"),
        ("nombreNonDigit-hotel", "nombreNonDigit"),
        ("nombre-reservation", "nombre"),
        ("nombre-hotel-reservation", "nombre-hotel"),
        ("rang-reservation", "rang"),
        ("objetBD-hotel", "objetBD"),
        ("type-spectacle", "type-spectacle"),
        ("nomination-day", "nomination-day"),
    ],
)
def test_relax_takes_the_specifier_off_and_keeps_the_value(full, relaxed):
    (concept,) = LabelTransform("relax")(TaggedText.parse(f"<{full}> a >", ["1"])).concepts
    assert (concept.label, concept.value) == (relaxed, "1")


@pytest.mark.parametrize(
    ("written", "expected"), [("", ""), ("a b", "*"), ("<x> a > <y> b >", "<x> a > <y> b >")]
)
def test_star_mode_at_the_edges(written, expected):
    assert apply(written, star=True) == str(TaggedText.parse(expected))


transforms = [
    LabelTransform("words"),
    LabelTransform(rename={"loc*": "place", "*": "other"}),
    LabelTransform("relax", rename={"temps-mois": "month"}),
    *(LabelTransform(name, star=True) for name in get_args(LabelSet) if name != "words"),
]


@given(well_formed(labels=("loc.fac", "fonc.pol", "name", "temps-mois-fin")), st.sampled_from(transforms))
def test_transforming_twice_changes_nothing(written, transform):
    once = transform(TaggedText.parse(written))
    assert transform(once) == once


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"labels": "entity"}, "did you mean 'entities'"),
        ({"labels": "words", "star": True}, "leaves no concept"),
        ({"rename": {"a": "b c"}}, "cannot rename to 'b c'"),
    ],
)
def test_bad_settings_are_refused(settings, cause):
    with pytest.raises(SLUError, match=cause):
        LabelTransform(**settings)


def test_a_transform_is_stored_as_a_dictionary_and_read_by_pydantic():
    transform, adapter = (
        LabelTransform("relax", {"temps-*": "time"}, True),
        pydantic.TypeAdapter(LabelTransform),
    )
    assert adapter.validate_python(asdict(transform)) == transform
    with pytest.raises(pydantic.ValidationError):
        adapter.validate_python({"labels": "entity"})
