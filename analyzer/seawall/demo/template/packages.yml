packages:
  - local: vendor/seawall
