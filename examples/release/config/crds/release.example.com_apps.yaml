---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: apps.release.example.com
spec:
  group: release.example.com
  names:
    kind: App
    listKind: AppList
    plural: apps
    singular: app
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.config.configMap
      name: ConfigMap
      type: string
    - jsonPath: .spec.config.secret
      name: Secret
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: An App has another controller install a component.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: AppSpec says what to install.
            properties:
              config:
                description: Config is what the component's Config has produced.
                properties:
                  configMap:
                    description: ConfigMap is the name of a ConfigMap.
                    type: string
                  secret:
                    description: Secret is the name of a Secret.
                    type: string
                type: object
              name:
                description: Name is a DNS label.
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
              version:
                description: Version is a semantic version in lower case, without
                  build metadata.
                maxLength: 63
                pattern: ^[0-9]+\.[0-9]+\.[0-9]+(-[a-z0-9]+([-.][a-z0-9]+)*)?$
                type: string
            required:
            - config
            - name
            - version
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
