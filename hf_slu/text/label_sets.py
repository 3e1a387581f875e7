"""What the labels of the French corpora mean: QUAERO's and ESTER's entity types, and MEDIA's concepts."""

import re
from functools import lru_cache

ENTITY_CLASSES = ("amount", "event", "func", "loc", "org", "pers", "prod", "time")

# MEDIA's and PORTMEDIA's concepts (Caubrière 2021, table 4.6). Four of its entries, such as
# `nombre-reservation` and `nombreNonDigit-hotel`, are another entry and a specifier, so are left out.
_MEDIA_FAMILIES = {
    "chambre": "equipement fumeur standing type voisine",
    "command": "dial tache",
    "comparatif": "paiement temps",
    "hotel": "etat etat-complet etoile marque parking services",
    "lienRef": "coDom coRef elsEns",
    "localisation": "arrondissement cardinal codePostal departement distanceRelative lieuRelatif pays "
    "quartier region rue ville",
    "nb": "billets reservation",
    "nom": "client hotel lieu piece",
    "nombre": "chambre chambre-disponible hotel temps",
    "paiement": "methodeDePaiement monnaie montant-entier montantQualitatif",
    "personne": "nomDeFamille",
    "rang": "hotel temps",
    "sejour": "nbAdulte nbCouple nbEnfant nbLitBebe nbNuit nbPersonne",
    "temps": "annee axeTps date heure jour-mois jour-semaine jourFerie mois plageRelative plageTps unite",
}
_MEDIA_CONCEPTS = [
    *(f"{family}-{name}" for family, names in _MEDIA_FAMILIES.items() for name in names.split()),
    *("comparatif", "connectAttr", "connectProp", "evenement", "localisation", "nom", "nombre"),
    *("nombreNonDigit", "objet", "objetBD", "rang", "reponse"),
]
# One specifier of the corpus, "Relative-reservation", lacks its hyphen.
_MEDIA_CONCEPT = re.compile(f"(?:{'|'.join(sorted(_MEDIA_CONCEPTS, key=len, reverse=True))})(?=-|Relative|$)")


def entity_class(label: str) -> str | None:
    """Give the flat class of an entity type such as `loc.adm.town`, or `None` for a component."""
    top = label.partition("/")[0].partition(".")[0].lower()
    top = "func" if top == "fonc" else top  # ESTER's spelling
    return top if top in ENTITY_CLASSES else None


@lru_cache(maxsize=4096)
def relax(label: str) -> str:
    """Take the specifier off a MEDIA label. A label that no concept of MEDIA begins is left whole."""
    concept = _MEDIA_CONCEPT.match(label)
    return concept[0] if concept else label


def full_label(concept: str, specifier: str) -> str:
    """Join a MEDIA concept and its specifier, which gets its hyphen if it lacks one."""
    if specifier in ("", "null"):
        return concept
    return concept + (specifier if specifier[0] == "-" else f"-{specifier[0].lower()}{specifier[1:]}")
