apiVersion: v1
kind: Secret
metadata:
  name: shop-database
stringData:
  DATABASE_URL: postgres://db/shop
---
apiVersion: example.com/v1
kind: WebApp
metadata:
  name: shop
spec:
  image: shop:1
  databaseSecret: shop-database
  settings: {GREETING: hello}
