# The sentences of make_hotel_calls.py. All are invented.

# Each slot is one MEDIA concept, with its specifier if it has one. `values` maps words to a normalised value.
slots:
  task:
    concept: command-tache
    values: {réserver: reservation, annuler: annulation, modifier: modification, confirmer: confirmation}
  answer:
    concept: reponse
    values: {oui: oui, non merci: non, très bien: oui, pas du tout: non, parfait: oui}
  town:
    concept: localisation-ville
    specifier: -hotel
    values:
      à Paris: paris
      à Marseille: marseille
      à Toulouse: toulouse
      à Bordeaux: bordeaux
      à Dijon: dijon
      à Avignon: avignon
  rooms:
    concept: nombre-chambre
    specifier: -reservation
    values: {deux chambres: "2", trois chambres: "3", quatre chambres: "4", une chambre: "1"}
  room:
    concept: chambre-type
    values: {avec un grand lit: double, familiale: familiale, individuelle: simple, avec balcon: balcon}
  nights:
    concept: sejour-nbNuit
    specifier: -reservation
    values: {une nuit: "1", deux nuits: "2", trois nuits: "3", quatre nuits: "4", cinq nuits: "5"}
  arrival:
    concept: temps-jour-semaine
    specifier: -debut
    values: {lundi: lundi, mardi: mardi, jeudi: jeudi, vendredi: vendredi, samedi: samedi, dimanche: dimanche}
  month:
    concept: temps-mois
    specifier: -reservation
    values: {en janvier: "01", en février: "02", en avril: "04", en juillet: "07", en octobre: "10"}
  price:
    concept: paiement-montant-entier
    specifier: -reservation
    values: {quarante: "40", cinquante: "50", soixante: "60", quatre-vingts: "80"}
  service:
    concept: hotel-services
    values: {une piscine: piscine, un restaurant: restaurant, un jardin: jardin, une terrasse: terrasse}

# A call goes through these steps. In each, the operator may say the prompt, and the caller says one reply.
steps:
  - prompt: bonjour je vous écoute
    replies:
      - bonjour je voudrais {task} {rooms}
      - je voudrais {task} un séjour {town}
      - bonjour c'est pour {task} {town}
      - c'est pour {task} {rooms} {month}
  - prompt: dans quelle ville
    replies:
      - je cherche un hôtel {town}
      - alors un hôtel {town} {month}
      - c'est pour {nights} {town}
  - prompt: à quelle date
    replies:
      - nous arrivons {arrival} pour {nights}
      - à partir de {arrival} pour {nights}
      - nous arrivons un {arrival} {month}
  - replies:
      - c'est pour un séjour de {nights} {month}
      - alors {nights} à partir de {arrival}
      - je voudrais {rooms} pour {nights}
  - prompt: quel type de chambre
    replies:
      - je voudrais la chambre {room}
      - la chambre {room} pour {arrival}
      - alors {rooms} {town} s'il vous plaît
  - prompt: et votre budget
    replies:
      - pas plus de {price} euros la chambre
      - je cherche à moins de {price} euros
      - moins de {price} euros avec {service}
  - replies:
      - je cherche un hôtel avec {service}
      - avec {service} s'il vous plaît
      - un hôtel {town} avec {service}
  - prompt: cela vous convient
    replies:
      - "{answer} je voudrais {service}"
      - "{answer} pas plus de {price} euros"
      - "{answer} la chambre {room}"
  - replies:
      - alors {rooms} à partir de {arrival}
      - la chambre {room} {month}
      - "{answer} nous arrivons {month}"
  - prompt: je confirme
    replies:
      - "{answer} je voudrais {task} la chambre"
      - "{answer} c'est pour {task} {rooms}"
      - "{answer} {rooms} pour {nights}"
