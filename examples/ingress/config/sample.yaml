apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
  labels:
    ingress.example.com/application: shop
spec:
  selector:
    matchLabels: {app: shop}
  template:
    metadata:
      labels: {app: shop}
    spec:
      containers:
        - {name: shop, image: nginx}
---
apiVersion: v1
kind: Service
metadata:
  name: shop
  annotations:
    ingress.example.com/routes: |
      - {name: api, host: shop.example.com, path: /api}
      - {name: site, host: shop.example.com}
spec:
  selector: {app: shop}
  ports:
    - {name: http, port: 8080, targetPort: 80}
