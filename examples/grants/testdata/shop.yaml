name: shop
roles:
  owner:
  readers:
  app:
    login: true
    passwordEnv: APP_PASSWORD
    memberOf: [readers, pg_monitor]
  pg_monitor:
    external: true
databases:
  shop:
    owner: owner
    grants:
      readers: [connect]
    schemas:
      orders:
        grants:
          app: [usage, create]
          readers: [usage]
