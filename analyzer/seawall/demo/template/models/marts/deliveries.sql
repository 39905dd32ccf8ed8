with arrivals as (
    select tracking_number, min(occurred_at) as delivered_at
    from {{ ref('stg_carriers__tracking_events') }}
    where event_type = 'delivered'
    group by tracking_number
)

select
    shipments.shipment_id,
    shipments.order_id,
    shipments.service,
    shipments.shipped_at,
    arrivals.delivered_at,
    arrivals.delivered_at > shipments.shipped_at
        + case shipments.service when 'express' then interval 2 day else interval 4 day end as is_late
from {{ ref('stg_fulfilment__shipments') }} as shipments
left join arrivals on shipments.tracking_number = arrivals.tracking_number
