select
    refund_id,
    invoice_id,
    cast(amount as decimal(12, 2)) as refunded_amount,
    cast(refunded_at as date) as refunded_on
from {{ source('billing', 'refunds') }}
