# An input for `quorate policy eval`: most of one member's database file is free space.
members:
  - {name: demo-0, dbSize: 200000000, dbSizeInUse: 190000000, leader: true}
  - {name: demo-1, dbSize: 900000000, dbSizeInUse: 190000000}
  - {name: demo-2, dbSize: 200000000, dbSizeInUse: 190000000}
