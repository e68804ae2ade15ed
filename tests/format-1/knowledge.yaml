tiers:
  - [rain, sun]
  - [growth]
  - [price]
forbidden:
  - [rain, sun]
required:
  - [growth, price]
