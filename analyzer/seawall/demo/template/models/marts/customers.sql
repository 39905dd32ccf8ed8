with spending as (
    select orders.customer_id, count(*) as order_count, sum(invoices.invoiced_amount) as lifetime_value
    from {{ ref('stg_billing__invoices') }} as invoices
    inner join {{ ref('stg_shop__orders') }} as orders on invoices.order_id = orders.order_id
    group by orders.customer_id
),

visits as (
    select customer_id, max(started_at) as last_seen_at
    from {{ ref('stg_web__sessions') }}
    group by customer_id
),

tickets as (
    select customer_id, count(*) as open_tickets
    from {{ ref('stg_helpdesk__tickets') }}
    where is_open
    group by customer_id
)

select
    customers.customer_id,
    customers.email,
    customers.country,
    coalesce(spending.order_count, 0) as order_count,
    coalesce(spending.lifetime_value, 0) as lifetime_value,
    coalesce(tickets.open_tickets, 0) as open_tickets,
    visits.last_seen_at
from {{ ref('stg_shop__customers') }} as customers
left join spending on customers.customer_id = spending.customer_id
left join visits on customers.customer_id = visits.customer_id
left join tickets on customers.customer_id = tickets.customer_id
