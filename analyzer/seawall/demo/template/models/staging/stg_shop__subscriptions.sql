select
    subscription_id,
    customer_id,
    product_id,
    interval_weeks,
    status,
    started_at
from {{ source('shop', 'subscriptions') }}
