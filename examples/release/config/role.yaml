---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: release-controller
rules:
- apiGroups:
  - release.example.com
  resources:
  - apps
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - release.example.com
  resources:
  - configs
  - releases
  verbs:
  - get
  - list
  - watch
