# An input for `quorate policy eval`: someone has edited the version of a frozen cluster.
cluster:
  annotations: {example.com/freeze: audit}
change:
  kind: edit
  fields:
    - {name: version, before: 3.6.17, after: 3.7.4}
