source: shop.customers
contract_version: "1.0.0"
slo_tier: 2
kind: internal
owner: shop-backend
contact: "#shop-backend"
consumers:
  - {name: growth, contact: "#growth-data"}
fields:
  - {name: id, type: bigint, nullable: false}
  - {name: email, type: varchar(255), nullable: false}
  - {name: created_at, type: timestamptz, nullable: false}
