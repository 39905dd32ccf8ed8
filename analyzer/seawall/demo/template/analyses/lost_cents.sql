-- Invoices that no longer match what the customer's card was charged.
select invoices.invoice_id, charges.amount as charged, invoices.amount as invoiced
from {{ source('billing', 'invoices') }} as invoices
inner join {{ source('payments', 'charges') }} as charges on invoices.invoice_id = charges.invoice_id
where invoices.amount <> charges.amount
order by invoices.invoice_id desc
