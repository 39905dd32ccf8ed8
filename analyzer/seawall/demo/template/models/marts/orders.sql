with items as (
    select order_id, sum(quantity) as bag_count, sum(line_amount) as goods_amount
    from {{ ref('stg_shop__order_items') }}
    group by order_id
)

select
    orders.order_id,
    orders.customer_id,
    orders.channel,
    orders.placed_at,
    items.bag_count,
    items.goods_amount + orders.shipping_fee as order_total
from {{ ref('stg_shop__orders') }} as orders
inner join items on orders.order_id = items.order_id
where not orders.is_cancelled
