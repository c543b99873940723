---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: postgres-controller
rules:
- apiGroups:
  - ""
  resources:
  - persistentvolumeclaims
  - pods
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - postgres.example.com
  resources:
  - clusters
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - postgres.example.com
  resources:
  - clusters/status
  verbs:
  - patch
