check:
  migrations: migrations
  dialect: postgres
