apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: queues.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Queue, plural: queues}
  versions:
  - name: v1
    served: true
    storage: true
    schema: &schema
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            x-kubernetes-validations:
            - {rule: "self.mode != 'capped' || has(self.budget) && has(self.budget.most)", message: a capped queue needs a budget}
            properties:
              image: {type: string}
              size: {type: integer}
              mode: {type: string, default: open}
              engine: {type: string, default: log, x-kubernetes-validations: [{rule: self == oldSelf}]}
              note: {type: string, nullable: true}
              budget: {type: object, properties: {least: {type: integer}, most: {type: integer}}}
              retry: {type: object, properties: {times: {type: integer, default: 3}, pause: {type: string}}}
              tags: {type: object, additionalProperties: {type: string}}
              zones: {type: array, x-kubernetes-list-type: set, items: {type: string}}
              steps: {type: array, items: {type: object, properties: {run: {type: string}, tries: {type: integer, default: 1}}}}
              config: {type: object, x-kubernetes-preserve-unknown-fields: true}
              topics:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name]
                items:
                  type: object
                  required: [name]
                  properties:
                    name: {type: string}
                    limits: {type: object, properties: {rate: {type: integer}}}
  - {name: v1beta1, served: true, storage: false, schema: *schema}
