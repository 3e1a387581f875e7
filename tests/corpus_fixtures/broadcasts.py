"""Transcriber folders: ESTER and its like, QUAERO with its `.ne` files, and DECODA."""

from corpus_fixtures.sound import write_recording, write_text


def event(description, extent="instantaneous", kind="entities"):
    return f'<Event desc="{description}" type="{kind}" extent="{extent}"/>'


def between(description, words, kind="entities"):
    return f"{event(description, 'begin', kind)} {words} {event(description, 'end', kind)}"


def turn(start, end, content, speaker="a"):
    who = f'speaker="{speaker}" ' if speaker else ""
    return f'<Turn {who}startTime="{start}" endTime="{end}"><Sync time="{start}"/>{content}</Turn>\n'


def transcript(*turns, untranscribed="", encoding="ISO-8859-1"):
    return f"""<?xml version="1.0" encoding="{encoding}"?>
<!DOCTYPE Trans SYSTEM "trans-14.dtd">
<Trans audio_filename="ancien_nom"><Speakers>
<Speaker id="a" name="Maëlle Ondrève"/><Speaker id="b" name="invité#1" scope="local"/></Speakers><Episode>
<Section type="report" startTime="0" endTime="9">
{"".join(turns)}</Section>
<Section type="nontrans" startTime="9" endTime="10">{untranscribed}</Section></Episode></Trans>"""


def write_programme(path, xml, audio=None, encoding="iso-8859-1"):
    """Second n of the recording is a tone of 300 + 100 n Hz."""
    tones = [(second, second + 1, 300 + 100 * second) for second in range(10)]
    write_recording(audio or path.with_suffix(".wav"), 10, tones, rate=16000)
    return write_text(path, xml, encoding)


BULLETIN = transcript(
    turn(
        0,
        2,
        f"<Event desc='r'/> grève à {between('loc.admi', '^Tournelac')} ."
        '<Sync time="1"/> le pré() préfet <Background time="1.5" type="music"/> reçoit'
        "<Comment desc='hors micro'/> 12 élus",
    ),
    turn(2, 4, between("org.edu", "le lycée <Sync time='3'/> de " + between("loc.admi", "Valbrune")), "b"),
    turn(4, 5, '<Who nb="1"/> pardon <Who nb="2"/> allez-y', "a b"),
    turn(5, 6, "", ""),
    turn(6, 7, f"selon {event('pers.hum', 'begin')} Corentin Pradel"),
    turn(7, 8, "il crie " + between("en", "never again", "language")),
    turn(8, 9, f"sur radio.fr {event('(URL:) radio point f r', 'previous', 'pronounce')}"),
    untranscribed=turn(9, 10, "réclame"),
)


def write_ester(root):
    """Audio lies apart from the transcripts, and the development file misdeclares its encoding."""
    for folder, name, encoding in (
        ("train", "20310405_inter", "iso-8859-1"),
        ("DEV", "20310406_inter", "utf-8"),
        ("Test", "20310407_inter", "iso-8859-1"),
    ):
        write_programme(root / folder / f"trs/{name}.trs", BULLETIN, root / f"wav/{name}.wav", encoding)
    return root


MAGAZINE = transcript(
    turn(0, 2, f"dès 20h30, l'Orchestre de Valbrune <Sync time='1'/> joue {between('prod.art', 'ce soir')}"),
    turn(2, 3, "euh avec le chef Corentin Pradel", "b"),
    turn(3, 4, "une annonce sans aucune annotation"),
    turn(4, 5, "vers Tournelac-Valbrune enfin"),
)
MAGAZINE_ENTITIES = """dès <time.hour.abs><val>20</val> <unit> h </unit> <val> 30 </val></time.hour.abs> ,
l' <org.ent> orchestre de <loc.adm.town correction="Valbrune"> Valbrune </loc.adm.town> </org.ent> joue ce
soir avec le <pers.ind> <title> <func.ind> chef </func.ind> </title> <name.first> Corentin </name.first>
<name.last> Pradelle </name.last> </pers.ind>
<noisy-entities> vers </noisy-entities> <loc.adm.town> Tournelac </loc.adm.town> -
<org.adm> <loc.adm.town> Valbrune </loc.adm.town> </org.adm> enfin
"""


def write_quaero(root):
    for folder, name in (("train", "mag_a"), ("dev", "mag_b"), ("test", "mag_c")):
        write_programme(root / f"ester/{name}.trs", MAGAZINE)
        write_text(root / f"entities/{folder}/{name}.ne", MAGAZINE_ENTITIES, "iso-8859-1")
    return root


def write_decoda(root):
    """The table of themes is `themes.csv`. It lacks `appel_4`."""
    call = transcript(turn(0, 1, "allô j'écoute"), turn(1, 2, "j'ai oublié mon écharpe dans le bus", "b"))
    for number in range(1, 5):
        write_programme(root / f"appel_{number}.trs", call)
    rows = [
        "id,theme,split",
        "appel_1,objets trouvés,train",
        "appel_2.trs,tarifs,dev",
        "appel_3.wav,tarifs,test",
    ]
    write_text(root / "themes.csv", "\n".join(rows))
    return root
