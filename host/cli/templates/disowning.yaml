# An input for `quorate policy eval`: one member too many.
cluster: {replicas: 3}
members:
  - {name: demo-0, zone: a, leader: true}
  - {name: demo-1, zone: a}
  - {name: demo-2, zone: b}
  - {name: demo-3, zone: c}
