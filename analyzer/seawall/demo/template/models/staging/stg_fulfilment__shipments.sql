select
    shipment_id,
    order_id,
    service,
    tracking_number,
    shipped_at
from {{ source('fulfilment', 'shipments') }}
