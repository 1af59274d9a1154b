# An input for `quorate policy eval`: the spec has changed, and one member has it already.
members:
  - {name: demo-0, outdated: true, leader: true}
  - {name: demo-1}
  - {name: demo-2, outdated: true}
