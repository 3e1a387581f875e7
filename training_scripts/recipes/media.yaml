# The best MEDIA chain of Caubrière (2021), table 6.11.
# The thesis gives no epochs, batch size or learning rate, so the defaults apply.
output: runs/media
language: fr
corpora:
  epac: data/epac
  ester2: data/ester2
  etape: data/etape
  quaero: data/quaero
  repere: data/repere
  decoda: data/decoda
  media: data/media
  portmedia: data/portmedia
  # Transcripts of EPAC, ESTER 2 and REPERE, with QUAERO entities put in by a text tagger:
  # see "Silver annotation" in docs/tagger.md.
  silver: data/silver
network: {size: thesis, sampling_rate: 8000, num_hidden_layers: 6}
language_model_order: 5
stages:
  - name: speech
    data: [epac, ester2, etape, quaero, repere, decoda, media, portmedia]
    labels: words
  - name: entities
    data: [etape, quaero, silver]
    validation: [etape, quaero]
    labels: entities
  - name: portmedia
    data: [portmedia, media]
    star: true
    add_layers: 1
  - name: media
    data: media
    star: true
