windows:
  - start: "03:00"
    duration: 1h
