{# Plays the billing team: rolls their migration back, and reloads the amounts that it rounded. #}
{% macro restore_invoice_cents() %}
    {% set invoices = source("billing", "invoices") %}
    {% call statement("restore_invoice_cents", auto_begin=true) %}
        alter table {{ invoices }} alter amount type decimal(10, 2);

        update {{ invoices }} as invoices
        set amount = charges.amount
        from {{ source("payments", "charges") }} as charges
        where invoices.invoice_id = charges.invoice_id;
    {% endcall %}
    {% do adapter.commit() %}
    {% do log("billing.invoices.amount is DECIMAL(10,2) again. Run dbt build.", info=true) %}
{% endmacro %}
