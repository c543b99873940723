apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: webapp
rules:
  # The owners. A patch adds and removes the finalizer.
  - {apiGroups: [example.com], resources: [webapps], verbs: [get, list, watch, patch]}
  - {apiGroups: [example.com], resources: [webapps/status], verbs: [patch]}
  # The children.
  - {apiGroups: [""], resources: [secrets, services, configmaps], verbs: &children [get, list, watch, create, patch, delete]}
  - {apiGroups: [batch], resources: [jobs], verbs: *children}
  - {apiGroups: [apps], resources: [deployments], verbs: *children}
  - {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: *children}
  - {apiGroups: [monitoring.coreos.com], resources: [servicemonitors], verbs: *children}
  - {apiGroups: [rbac.authorization.k8s.io], resources: [clusterrolebindings], verbs: *children}
  - {apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles], resourceNames: ["system:auth-delegator"], verbs: [bind]}
  # To see the optional kind come and go.
  - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [list, watch]}
  - {apiGroups: [events.k8s.io], resources: [events], verbs: [create, patch]}
