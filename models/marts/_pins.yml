models:
  - name: pins
    description: One row per consumer and contract version that it pins, as of the last check.
    columns:
      - {name: contract_name, description: "The source id: `<source name>.<table name>`."}
      - {name: contract_version, description: "The live version of the pinned major, else its last one."}
      - {name: consumer_team, description: "A contract's consumer, an exposure's owner, or a model's group or owner."}
      - {name: last_seen, description: "The latest build or logged query of this consumer. Null if there was none."}
      - {name: first_seen, description: "The earliest."}
      - {name: pinned_in, description: "Any of `contract`, `exposure` and `model`, with commas."}
      - {name: status, description: "The version's. `superseded` if another took its place, `unknown` if there never was one."}
      - {name: sunset_date, description: "The last day of support, if the version has one."}
