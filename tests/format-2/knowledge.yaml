tiers:
  - [rain, sun]
  - [growth]
  - [price]
forbidden:
  - [rain, sun]
required:
  - [growth, price]
exogenous: [sun]
outcomes: [price]
