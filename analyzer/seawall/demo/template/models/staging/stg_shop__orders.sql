select
    order_id,
    customer_id,
    channel,
    status = 'cancelled' as is_cancelled,
    shipping_fee,
    placed_at
from {{ source('shop', 'orders') }}
