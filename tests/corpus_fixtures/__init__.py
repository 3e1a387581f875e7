"""Tiny invented corpora in each distribution's layout, with its known damage.

`WRITERS[name](folder)` writes the source that `hf_slu.prepare(name, folder, output)` converts.
"""

from corpus_fixtures import benchmarks, broadcasts, dialogues, toolkits

WRITERS = {
    "media": dialogues.write_media,
    "portmedia": dialogues.write_portmedia,
    **dict.fromkeys(("ester1", "ester2", "epac", "repere", "transcriber"), broadcasts.write_ester),
    **dict.fromkeys(("quaero", "etape"), broadcasts.write_quaero),
    "decoda": broadcasts.write_decoda,
    "slurp": benchmarks.write_slurp,
    "slue": benchmarks.write_slue,
    "massive": benchmarks.write_massive,
    "stm": toolkits.write_stm,
    "kaldi": toolkits.write_kaldi,
    "speechbrain": toolkits.write_speechbrain,
    "nemo": toolkits.write_nemo,
    "audiofolder": toolkits.write_audiofolder,
    "conll": toolkits.write_conll,
}
