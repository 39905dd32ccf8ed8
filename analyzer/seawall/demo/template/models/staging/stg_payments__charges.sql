select
    charge_id,
    invoice_id,
    amount as charged_amount,
    fee as fee_amount,
    cast(charged_at as date) as charged_on
from {{ source('payments', 'charges') }}
