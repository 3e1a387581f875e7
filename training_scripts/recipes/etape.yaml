# The chain for ETAPE's nested entities, of Caubrière (2021), section 5.4.
# The thesis gives no epochs, batch size or learning rate, so the defaults apply.
output: runs/etape
language: fr
corpora:
  epac: data/epac
  ester2: data/ester2
  etape: data/etape
  quaero: data/quaero
  repere: data/repere
  # Transcripts of EPAC, ESTER 2 and REPERE, with QUAERO entities put in by a text tagger:
  # see "Silver annotation" in docs/tagger.md.
  silver: data/silver
network: {size: thesis}
language_model_order: 4
stages:
  - name: speech
    data: [epac, ester2, etape, quaero, repere]
    labels: words
  - name: types
    data: [etape, quaero, silver]
    validation: etape
    labels: types
  - name: structure
    data: [etape, quaero, silver]
    validation: etape
