"""MEDIA and PORTMEDIA."""

from corpus_fixtures.sound import write_recording, write_text

LATIN1 = '<?xml version="1.0" encoding="ISO-8859-1"?>\n'
OPERATOR_HERTZ, CALLER_HERTZ = 300, 900


def _sem(words, concept="null", specif="", value="", mode="+"):
    attributes = f'concept="{concept}" specif="{specif}" mode="{mode}" value="{value}"'
    return f"<sem {attributes}><transcription>{words}</transcription></sem>"


def _media_dialogue(name, side):
    def caller(number, start, end, *sems):
        return f"""
  <turn id="{name}_{number}_spk" speaker="spk" startTime="{start}" endTime="{end}"
        audioFilename="./audio/{name}/{name}.{side}.{number}.wav">
   <transcription><Sync time="{start}"/>{"la copie à ne pas lire" if sems else ""}</transcription>
   <semAnnotation withContext="true">{_sem("hors sujet", "objet") if sems else ""}</semAnnotation>
   <semAnnotation withContext="false">{"".join(sems)}</semAnnotation></turn>"""

    left, right = ("spk", "woz") if side == "l" else ("woz", "spk")
    booking = caller(
        2,
        1,
        2.5,
        _sem("bah"),
        _sem("je vou(drais) *louer", "command-tache", "null", "reservation"),
        _sem('trois<Sync time="2"/>chambres', "nombre-chambre", "-reservation", "3"),
        _sem("près de l 'écluse", "localisation-lieuRelatif", "-general-hotel", "ecluse"),
    )
    date = caller(
        3,
        2.5,
        3.5,
        _sem("enfin", "connectProp", mode="null"),
        _sem("dès jeudi", "temps-jour-semaine", "Relative-reservation"),
    )
    return f"""
 <dialogue id="{name}" channelLeft="{left}" channelRight="{right}" nameSpk="appelant_{name}">
  <turn id="{name}_1_woz" speaker="woz" startTime="0" endTime="1">
   <transcription><Sync time="0"/>que désirez-vous</transcription></turn>{booking}{date}
  {caller(4, 3.5, 3.8)}{caller(5, 3.8, 3.8, _sem("oui", "reponse"))}{caller(6, 3.8, 9, _sem("merci"))}
 </dialogue>"""


def _call(path, side):
    channels = [[(1, 3.5, CALLER_HERTZ)], [(0, 1, OPERATOR_HERTZ)]]
    write_recording(path, 4, *(channels if side == "l" else reversed(channels)))


def semantic_transcript(first, second, end=3.5):
    """A dialogue in Transcriber's syntax. `first` and `second` are the caller's turns."""
    return f"""{LATIN1}<!DOCTYPE Trans SYSTEM "trans-semantic.dtd">
<Trans><Speakers><Speaker id="spk1" name="Compère 2"/>
<Speaker id="spk2" name="speaker#4" scope="local"/></Speakers>
<Episode><Section type="report" startTime="0" endTime="4">
<Turn speaker="spk1" startTime="0" endTime="1"><Sync time="0"/>je vous écoute</Turn>
<Turn speaker="spk2" startTime="1" endTime="2.5"><Sync time="1"/>{first}</Turn>
<Turn speaker="spk2" startTime="2.5" endTime="{end}"><Sync time="2.5"/>{second}</Turn>
<Turn speaker="spk2" startTime="3.5" endTime="4"><Sync time="3.5"/></Turn>
</Section></Episode></Trans>"""


def concept(words, label="null", value=""):
    return f'<SemDebut concept="{label}" valeur="{value}"/> {words} <SemFin/>'


def write_media(root, suffix=".wav"):
    """Dialogues 11 and 12 are for training, 21 for validation, 31 for test, and 41 and 42 for test2."""
    data, audio = root / "E0024/MEDIA1FR_00/MEDIA1FR/DATA", root / "S0272/DVD 1/MEDIA1FR_01/MEDIA1FR/BLOCK03"
    files = {"lot1": ("11", "l"), "lot3": ("12", "r"), "testHC_a_blanc": ("21", "r"), "testHC": ("31", "l")}
    for file, (name, side) in files.items():
        xml = f"{LATIN1}<dialogues><lot>{_media_dialogue(name, side)}</lot></dialogues>"
        write_text(data / f"media_{file}.xml", xml, "iso-8859-1")
        _call(audio / f"{name}{suffix}", side)
    nights = concept("plutôt") + concept('six <Sync time="2"/> nuits', "sejour-nbNuit-reservation", "6")
    for name, side in (("11", "l"), ("41", "l"), ("42", "r")):
        xml = semantic_transcript(nights, concept("voilà", "reponse", "oui"))
        write_text(data / f"semantizer_files/{name}_HC.xml", xml, "iso-8859-1")
        _call(audio / f"{name}{suffix}", side)
    return root


def write_portmedia(root):
    """Both languages. In French, the third dialogue is the one that annotates the wrong audio."""
    french = semantic_transcript(
        concept("il me f(aut)") + concept("cinq places", "nb-billets", "5"),
        concept("à l'opéra", "nom-lieu", "opera"),
    )
    italian = semantic_transcript(
        concept("per 4 notti", "sejour-nbNuit", "4"), concept("sì", "reponse", "oui")
    )
    damaged = {1: italian[1:], 2: "x" + italian}
    for number in range(7):
        path = root / f"PMDOM2FR_00/PMDOM2FR/BLOCK0{number // 4}/08730_{885 + number}.xml"
        write_text(path, french, "iso-8859-1")
        _call(path.with_suffix(".wav"), "l")
        path = root / f"PMLANG3IT_00/PMLANG3IT/BLOCK00/08730_{304 + number}.xml"
        write_text(path, damaged.get(number, italian), "iso-8859-1")
        _call(path.with_suffix(".wav"), "l")
    return root
