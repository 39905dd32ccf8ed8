source: shop.orders
contract_version: "1.0.0"
slo_tier: 2
kind: internal
owner: shop-backend
contact: "#shop-backend"
consumers:
  - {name: finance, contact: "#finance-data"}
fields:
  - {name: id, type: bigint, nullable: false}
  - {name: customer_id, type: bigint, nullable: false}
  - {name: total, type: "numeric(12,2)", nullable: false}
  - {name: placed_at, type: timestamptz, nullable: false}
  - {name: coupon_code, type: varchar(20)}
