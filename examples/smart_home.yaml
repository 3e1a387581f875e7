# hf-slu adapt examples/smart_home.yaml --output model
language: en

expressions:
  switch:
    - "(@please) [turn, switch] $state (the) ($room) $device (please)"
    - "(@please) [turn, switch] (the) ($room) $device $state (please)"
    - "(@please) [turn, switch] $state (the) $device in the $room"
    - "($room) $device $state"
  set_temperature:
    - "(@please) [set, make] (the) [heating, temperature, $room] (to) $number:degrees degrees"
    - "(@please) set the [heating, temperature] in the $room to $number:degrees (degrees)"
  set_timer:
    - "(@please) [set, start] a timer for $cardinal:duration $unit"
    - "remind me in $cardinal:duration $unit"
  ask_temperature:
    - "how [warm, cold] is it (in the $room)"
    - "[what is, what's] the temperature (in the $room)"
  stop:
    - "[stop, cancel] ((the) [timer, alarm])"

slots:
  state: [on, off]
  room:
    - kitchen
    - bedroom
    - garage
    - hallway
    - office
    - living room: [lounge, sitting room]
  device:
    - lights: [light, lamp]
    - TV: [television]
    - fan
    - heater
    - Wi-Fi
  unit:
    - seconds: [second]
    - minutes: [minute]
    - hours: [hour]

macros:
  please: [please, can you, could you]
