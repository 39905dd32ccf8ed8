select
    invoice_id,
    order_id,
    cast(amount as decimal(12, 2)) as invoiced_amount,
    cast(issued_at as date) as issued_on
from {{ source('billing', 'invoices') }}
