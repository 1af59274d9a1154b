subject: x
members:
  - {}
  - {name: x, role: learner, version: 3.6.17}
