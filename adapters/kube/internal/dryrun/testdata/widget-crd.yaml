apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema: &schema
      openAPIV3Schema:
        type: object
        properties:
          status: {type: object, x-kubernetes-preserve-unknown-fields: true}
          spec:
            type: object
            x-kubernetes-validations:
            - {rule: "!has(oldSelf.identity) || has(self.identity)", message: identity is immutable once set}
            properties:
              engine:
                type: string
                enum: [one, two, three]
                x-kubernetes-validations: [{rule: self == oldSelf, message: engine is immutable}]
              size:
                type: integer
                x-kubernetes-validations: [{rule: self >= oldSelf, message: size cannot shrink}]
              identity:
                type: object
                x-kubernetes-validations: [{rule: self.realm == oldSelf.realm, message: realm is immutable}]
                required: [realm]
                properties: {realm: {type: string}, id: {type: integer}}
              replicas: {type: integer, default: 1, minimum: 0}
              note: {type: string, nullable: true}
              ratio: {type: number}
              tuning: {type: object, default: {}, properties: {level: {type: integer, default: 3}}}
              zones: {type: array, x-kubernetes-list-type: set, items: {type: string}}
              selector: {type: object, x-kubernetes-map-type: atomic, additionalProperties: {type: string}}
              limits: {type: object, additionalProperties: {x-kubernetes-int-or-string: true}}
              config: {type: object, x-kubernetes-preserve-unknown-fields: true}
              template: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
              steps:
                type: array
                items: {type: object, properties: {run: {type: string}, retries: {type: integer, default: 3}}}
              ports:
                type: array
                maxItems: 10
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [protocol, port]
                items:
                  type: object
                  required: [port]
                  properties:
                    port: {type: integer}
                    protocol: {type: string, default: TCP}
                    name:
                      type: string
                      maxLength: 20
                      x-kubernetes-validations: [{rule: self == oldSelf, message: name is immutable}]
  - {name: v2, served: true, storage: false, subresources: {status: {}}, schema: *schema}
