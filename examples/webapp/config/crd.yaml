apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: webapps.example.com
spec:
  group: example.com
  scope: Namespaced
  names: {kind: WebApp, plural: webapps}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: Image, type: string, jsonPath: .status.migratedImage}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [image, databaseSecret]
              properties:
                image: {type: string, minLength: 1}
                settings: {type: object, additionalProperties: {type: string}}
                databaseSecret: {type: string, minLength: 1}
                replicas: {type: integer, format: int32, minimum: 1}
                maxReplicas: {type: integer, format: int32, minimum: 1}
            status:
              type: object
              properties:
                observedGeneration: {type: integer, format: int64}
                migratedImage: {type: string}
                conditions:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status, reason, message, lastTransitionTime]
                    properties:
                      type: {type: string}
                      status: {type: string}
                      reason: {type: string}
                      message: {type: string}
                      observedGeneration: {type: integer, format: int64}
                      lastTransitionTime: {type: string, format: date-time}
