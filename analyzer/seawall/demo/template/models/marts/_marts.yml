models:
  - name: daily_revenue
    description: What was invoiced each day, less refunds and card fees.
    columns:
      - name: revenue_date
        data_tests: [unique]
      - name: net_revenue
        data_tests: [not_null]

  - name: orders
    description: One row per order that was not cancelled.
    columns:
      - name: order_id
        data_tests: [unique]

  - name: customers
    description: One row per customer, with what they have spent.
    columns:
      - name: customer_id
        data_tests: [unique]

  - name: deliveries
    description: One row per shipment. is_late is null until the parcel arrives.
    columns:
      - name: shipment_id
        data_tests: [unique]

  - name: parcel_scans
    description: One row per scan of a parcel.
