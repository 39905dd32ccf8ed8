create table customers (
    id bigserial primary key,
    email varchar(255) not null,
    created_at timestamptz not null default now()
);
