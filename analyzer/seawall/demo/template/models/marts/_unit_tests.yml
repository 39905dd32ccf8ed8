unit_tests:
  - name: refunds_and_fees_come_off_revenue_on_their_own_day
    model: daily_revenue
    given:
      - input: ref('stg_billing__invoices')
        rows:
          - {issued_on: 2031-04-07, invoiced_amount: 18.95}
          - {issued_on: 2031-04-07, invoiced_amount: 31.45}
      - input: ref('stg_billing__refunds')
        rows:
          - {refunded_on: 2031-04-09, refunded_amount: 18.95}
      - input: ref('stg_payments__charges')
        rows:
          - {charged_on: 2031-04-07, fee_amount: 0.85}
          - {charged_on: 2031-04-07, fee_amount: 1.21}
    expect:
      rows:
        - {revenue_date: 2031-04-07, net_revenue: 48.34}
        - {revenue_date: 2031-04-09, net_revenue: -18.95}

  - name: an_order_pays_shipping_once_and_cancelled_ones_are_left_out
    model: orders
    given:
      - input: ref('stg_shop__orders')
        rows:
          - {order_id: 1, is_cancelled: false, shipping_fee: 4.50}
          - {order_id: 2, is_cancelled: true, shipping_fee: 4.50}
      - input: ref('stg_shop__order_items')
        rows:
          - {order_id: 1, quantity: 2, line_amount: 30.00}
          - {order_id: 1, quantity: 1, line_amount: 25.00}
          - {order_id: 2, quantity: 1, line_amount: 14.95}
    expect:
      rows:
        - {order_id: 1, bag_count: 3, order_total: 59.50}

  - name: express_is_late_after_two_days_and_ground_after_four
    model: deliveries
    given:
      - input: ref('stg_fulfilment__shipments')
        rows:
          - {shipment_id: 1, tracking_number: A, service: express, shipped_at: "2031-04-07 09:00:00"}
          - {shipment_id: 2, tracking_number: B, service: ground, shipped_at: "2031-04-07 09:00:00"}
          - {shipment_id: 3, tracking_number: C, service: ground, shipped_at: "2031-04-07 09:00:00"}
          - {shipment_id: 4, tracking_number: D, service: ground, shipped_at: "2031-04-07 09:00:00"}
      - input: ref('stg_carriers__tracking_events')
        rows:
          - {tracking_number: A, event_type: delivered, occurred_at: "2031-04-09 09:01:00"}
          - {tracking_number: B, event_type: delivered, occurred_at: "2031-04-11 09:00:00"}
          - {tracking_number: C, event_type: delivered, occurred_at: "2031-04-11 09:01:00"}
          - {tracking_number: D, event_type: collected, occurred_at: "2031-04-07 10:00:00"}
    expect:
      rows:
        - {shipment_id: 1, is_late: true}
        - {shipment_id: 2, is_late: false}
        - {shipment_id: 3, is_late: true}
        - {shipment_id: 4, is_late: null}
