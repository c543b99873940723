apiVersion: v1
kind: ServiceAccount
metadata: {name: account-$N}
imagePullSecrets: [{name: a}, {name: b}]
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: account-$N}
automountServiceAccountToken: false
secrets: [{name: a, namespace: other}, {name: b}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: role-$N}
rules: [{apiGroups: [""], resources: [pods], verbs: [get, list]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: role-$N}
rules: []
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: role-$N}
rules: [{nonResourceURLs: [/metrics], verbs: [get]}, {apiGroups: [apps], resources: ["*"], resourceNames: [a], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: role-$N}
aggregationRule: {clusterRoleSelectors: [{matchLabels: {a: b}}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: binding-$N}
roleRef: {kind: Role, name: a}
subjects: [{kind: User, name: ann}, {kind: ServiceAccount, name: web}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: binding-$N}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: b}
subjects: [{kind: Group, name: dev, apiGroup: rbac.authorization.k8s.io}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: binding-$N}
roleRef: {kind: ClusterRole, name: a}
subjects: [{kind: ServiceAccount, name: web, namespace: default}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: binding-$N}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: b}
---
apiVersion: certificates.k8s.io/v1
kind: CertificateSigningRequest
metadata: {name: request-$N}
spec: {signerName: example.com/one, usages: [client auth], request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlHT01FSUNBUUF3RHpFTk1Bc0dBMVVFQXd3RWRHVnpkREFxTUFVR0F5dGxjQU1oQU8xdlJHRjh1MGlZS0RlMwpVY1NCOHU4ek1oVHR0V1JhSUM1cDBkMHlyVEd5b0FBd0JRWURLMlZ3QTBFQXcrNUk3b29TSVhGQjhCNndQOTdWCjZaZ3dvYXY0dEhPOUUrSCtOR3M0SGRRSXBac1BjdzRVQ2ROQUpDSzRXMkhVcDg5T3pkdFBTQUlhWGZna3g0ZGMKQ2c9PQotLS0tLUVORCBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0K}
---
apiVersion: certificates.k8s.io/v1
kind: CertificateSigningRequest
metadata: {name: request-$N, labels: {a: b}}
spec: {signerName: example.com/two, expirationSeconds: 3600, usages: [server auth], request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlHT01FSUNBUUF3RHpFTk1Bc0dBMVVFQXd3RWRHVnpkREFxTUFVR0F5dGxjQU1oQU8xdlJHRjh1MGlZS0RlMwpVY1NCOHU4ek1oVHR0V1JhSUM1cDBkMHlyVEd5b0FBd0JRWURLMlZ3QTBFQXcrNUk3b29TSVhGQjhCNndQOTdWCjZaZ3dvYXY0dEhPOUUrSCtOR3M0SGRRSXBac1BjdzRVQ2ROQUpDSzRXMkhVcDg5T3pkdFBTQUlhWGZna3g0ZGMKQ2c9PQotLS0tLUVORCBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0K}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: hook-$N}
webhooks:
- name: a.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {service: {namespace: default, name: hook}}
  rules: [{apiGroups: [unused.example.com], apiVersions: [v1], operations: [CONNECT], resources: [things]}]
- {name: b.example.com, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {service: {namespace: default, name: hook}}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: hook-$N}
webhooks:
- name: a.example.com
  admissionReviewVersions: [v1, v1beta1]
  sideEffects: NoneOnDryRun
  failurePolicy: Ignore
  timeoutSeconds: 5
  namespaceSelector: {matchLabels: {a: b}}
  matchConditions: [{name: always, expression: "true"}]
  clientConfig: {service: {namespace: default, name: hook, port: 8443, path: /v}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: hook-$N}
webhooks:
- name: a.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {service: {namespace: default, name: hook}, caBundle: ""}
  rules: [{apiGroups: [unused.example.com], apiVersions: [v1], operations: [CONNECT], resources: [things], scope: Cluster}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: hook-$N}
webhooks:
- name: a.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  reinvocationPolicy: IfNeeded
  matchPolicy: Exact
  objectSelector: {matchLabels: {a: b}}
  clientConfig: {service: {namespace: default, name: hook}, caBundle: AAEC}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: policy-$N}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [unused.example.com], apiVersions: [v1], operations: [CONNECT], resources: [things]}]}
  validations: [{expression: "true"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: policy-$N}
spec:
  failurePolicy: Ignore
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConstraints:
    matchPolicy: Exact
    objectSelector: {matchLabels: {a: b}}
    resourceRules: [{apiGroups: [unused.example.com], apiVersions: [v2], operations: [CONNECT], resources: [things]}]
  variables: [{name: a, expression: "1"}, {name: b, expression: "2"}]
  validations: [{expression: "1 == 1", message: never}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: binding-$N}
spec: {policyName: a, validationActions: [Warn, Audit]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: binding-$N}
spec:
  policyName: b
  validationActions: [Audit]
  paramRef: {name: p, parameterNotFoundAction: Allow}
  matchResources: {namespaceSelector: {matchLabels: {a: b}}}
