members:
  - {name: a, leader: true}
  - {name: b, outdated: true}
  - {name: c}
