---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: releases.release.example.com
spec:
  group: release.example.com
  names:
    kind: Release
    listKind: ReleaseList
    plural: releases
    singular: release
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.deprecated
      name: Deprecated
      type: boolean
    - jsonPath: .status.inUse
      name: In use
      type: boolean
    name: v1
    schema:
      openAPIV3Schema:
        description: A Release is a set of components that belong together.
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
            description: ReleaseSpec is written by whoever publishes the release.
            properties:
              components:
                description: Components each get an App.
                items:
                  description: A Component is one version of a piece of software.
                  properties:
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
                  - name
                  - version
                  type: object
                type: array
              deprecated:
                description: Deprecated releases keep their Apps only while they are
                  in use.
                type: boolean
            type: object
          status:
            description: ReleaseStatus is written by whatever installs the release.
            properties:
              inUse:
                description: InUse says that something runs this release.
                type: boolean
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
