apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.g$N.example.com}
spec: {group: g$N.example.com, version: v1, groupPriorityMinimum: 100, versionPriority: 10}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.g$N.example.com}
spec: {group: g$N.example.com, version: v1, groupPriorityMinimum: 200, versionPriority: 10, insecureSkipTLSVerify: true, service: {namespace: default, name: absent}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: things.c$N.example.com}
spec:
  group: c$N.example.com
  scope: Namespaced
  names: {kind: Thing, plural: things, shortNames: [th, thg]}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object, required: [], properties: {size: {type: number, default: 1, maximum: 9.5}, tags: {type: array, items: {type: string}, default: []}}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: things.c$N.example.com}
spec:
  group: c$N.example.com
  scope: Cluster
  conversion: {strategy: None}
  names: {kind: Item, plural: things, singular: item, categories: [stuff]}
  versions:
  - {name: v1, served: true, storage: false, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
  - name: v2
    served: true
    storage: true
    additionalPrinterColumns: [{name: Size, type: integer, jsonPath: .spec.size, priority: 0}]
    schema: {openAPIV3Schema: {type: object, additionalProperties: null}}
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: widget-$N, labels: {a: b}}
spec:
  engine: one
  size: 5
  zones: [a, b]
  ports: [{port: 80}, {port: 80, protocol: UDP, name: u}]
  steps: [{run: a}, {run: b, retries: 1}]
  config: {a: {b: [1, {c: 2}]}, d: ""}
  limits: {cpu: 1000m, count: 2}
  template: {apiVersion: v1, kind: ConfigMap, metadata: {labels: {a: b}}, data: {a: b}}
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: widget-$N}
spec:
  engine: two
  size: 9
  note: null
  ratio: 0.5
  selector: {a: b, c: d}
  identity: {realm: r, id: 7}
  tuning: {}
  ports: [{port: 80, name: h}, {port: 443}]
  config: {a: {e: null}}
status: {ready: true}
