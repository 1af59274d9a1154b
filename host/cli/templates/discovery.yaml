# An input for `quorate policy eval`: a learner is joining.
subject: demo-2
members:
  - {name: demo-0, zone: a, leader: true}
  - {name: demo-1, zone: b}
  - {name: demo-2, zone: c, role: learner}
