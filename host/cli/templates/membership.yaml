# An input for `quorate policy eval`: a learner has caught up.
cluster: {replicas: 3}
members:
  - {name: demo-0, leader: true}
  - {name: demo-1}
  - {name: demo-2, role: learner}
