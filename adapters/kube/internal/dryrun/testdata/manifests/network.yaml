apiVersion: v1
kind: Service
metadata: {name: svc-$N}
spec:
  selector: {app: web}
  ports: [{name: http, port: 80, targetPort: http}, {name: dns, port: 53, protocol: UDP}]
---
apiVersion: v1
kind: Service
metadata: {name: svc-$N}
spec:
  type: LoadBalancer
  loadBalancerClass: example.com/lb
  externalTrafficPolicy: Local
  sessionAffinity: ClientIP
  loadBalancerSourceRanges: [10.0.0.0/8]
  selector: {app: web}
  ports: [{name: http, port: 80}, {name: https, port: 443}]
---
apiVersion: v1
kind: Service
metadata: {name: svc-$N}
spec: {type: NodePort, ipFamilyPolicy: PreferDualStack, ipFamilies: [IPv4], internalTrafficPolicy: Local, ports: [{name: http, port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: svc-$N}
spec: {clusterIP: None, publishNotReadyAddresses: true, selector: {app: db}, ports: [{name: http, port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: svc-$N}
spec: {type: ExternalName, externalName: db.example.com}
---
apiVersion: v1
kind: Endpoints
metadata: {name: endpoints-$N}
subsets: [{addresses: [{ip: 10.1.0.2}, {ip: 10.1.0.1}], ports: [{name: b, port: 81}, {name: a, port: 80}]}]
---
apiVersion: v1
kind: Endpoints
metadata: {name: endpoints-$N}
subsets:
- {notReadyAddresses: [{ip: 10.1.0.3}], ports: [{port: 53, protocol: UDP}]}
- {addresses: [{ip: 10.1.0.4}], ports: [{port: 53, protocol: UDP}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: slice-$N}
addressType: IPv4
endpoints: [{addresses: [10.1.0.1], conditions: {ready: true}}]
ports: [{port: 80}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: slice-$N}
addressType: FQDN
endpoints: [{addresses: [a.example.com], zone: a}]
ports: [{name: dns, port: 53, protocol: UDP}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: ingress-$N}
spec:
  ingressClassName: nginx
  tls: [{hosts: [a.example.com], secretName: tls}]
  rules:
  - host: a.example.com
    http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: ingress-$N}
spec: {defaultBackend: {service: {name: web, port: {name: http}}}, rules: [{host: b.example.com}]}
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: class-$N}
spec: {controller: example.com/one}
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: class-$N}
spec: {controller: example.com/two, parameters: {apiGroup: example.com, kind: Params, name: p}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: policy-$N}
spec: {podSelector: {}, ingress: [{from: [{namespaceSelector: {}}], ports: [{port: 80}]}]}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: policy-$N}
spec:
  podSelector: {matchLabels: {app: db}}
  policyTypes: [Egress]
  egress: [{to: [{ipBlock: {cidr: 10.0.0.0/8, except: [10.1.0.0/16]}}], ports: [{port: 53, protocol: UDP}]}, {}]
---
apiVersion: networking.k8s.io/v1
kind: IPAddress
metadata: {name: "fd00::$N"}
spec: {parentRef: {resource: gateways, group: example.com, name: a}}
---
apiVersion: networking.k8s.io/v1
kind: IPAddress
metadata: {name: "fd00::$N", labels: {a: b}}
spec: {parentRef: {resource: gateways, group: example.com, namespace: default, name: b}}
---
apiVersion: networking.k8s.io/v1
kind: ServiceCIDR
metadata: {name: cidr-$N}
spec: {cidrs: [10.200.0.0/24]}
---
apiVersion: networking.k8s.io/v1
kind: ServiceCIDR
metadata: {name: cidr-$N}
spec: {cidrs: [10.200.0.0/24, "fd01::/112"]}
