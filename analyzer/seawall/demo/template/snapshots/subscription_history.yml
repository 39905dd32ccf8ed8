snapshots:
  - name: subscription_history
    description: Each state that a subscription has been in.
    relation: ref('stg_shop__subscriptions')
    config:
      unique_key: subscription_id
      strategy: check
      check_cols: [status, product_id, interval_weeks]
