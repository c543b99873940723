apiVersion: release.example.com/v1
kind: Release
metadata:
  name: v1
spec:
  components:
    - {name: dns, version: 1.2.0}
    - {name: proxy, version: 3.0.0}
---
apiVersion: release.example.com/v1
kind: Config
metadata:
  name: dns-1.2.0
---
apiVersion: release.example.com/v1
kind: Config
metadata:
  name: proxy-3.0.0
