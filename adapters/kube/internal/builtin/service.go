package builtin

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/reconplan/reconplan/adapters/kube/internal/rule"
)

func hasClusterIP(s *corev1.ServiceSpec) bool   { return s.Type != corev1.ServiceTypeExternalName }
func isHeadless(s *corev1.ServiceSpec) bool     { return s.ClusterIP == corev1.ClusterIPNone }
func isLoadBalancer(s *corev1.ServiceSpec) bool { return s.Type == corev1.ServiceTypeLoadBalancer }

func hasNodePorts(s *corev1.ServiceSpec) bool {
	return s.Type == corev1.ServiceTypeNodePort || isLoadBalancer(s)
}

func allocatesNodePorts(s *corev1.ServiceSpec) bool {
	return s.Type == corev1.ServiceTypeNodePort || isLoadBalancer(s) && ptr.Deref(s.AllocateLoadBalancerNodePorts, true)
}

func hasHealthCheckPort(s *corev1.ServiceSpec) bool {
	return isLoadBalancer(s) && s.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal
}

func takesExternalTraffic(s *corev1.ServiceSpec) bool {
	return hasNodePorts(s) || s.Type == corev1.ServiceTypeClusterIP && len(s.ExternalIPs) > 0
}

func usesNodePort(s *corev1.ServiceSpec, port int32) bool {
	return slices.ContainsFunc(s.Ports, func(p corev1.ServicePort) bool { return p.NodePort == port })
}

func defaultService(s *corev1.ServiceSpec) {
	for i := range s.Ports {
		if port := &s.Ports[i]; port.TargetPort.IntVal == 0 && port.TargetPort.StrVal == "" {
			port.TargetPort = intstr.FromInt32(port.Port)
		}
	}
	if s.SessionAffinity == corev1.ServiceAffinityClientIP {
		setIfZero(&s.SessionAffinityConfig, &corev1.SessionAffinityConfig{})
		setIfZero(&s.SessionAffinityConfig.ClientIP, &corev1.ClientIPConfig{})
		setIfZero(&s.SessionAffinityConfig.ClientIP.TimeoutSeconds, new(corev1.DefaultClientIPServiceAffinitySeconds))
	} else {
		s.SessionAffinityConfig = nil
	}
	if takesExternalTraffic(s) {
		setIfZero(&s.ExternalTrafficPolicy, corev1.ServiceExternalTrafficPolicyCluster)
	}
	if hasClusterIP(s) {
		setIfZero(&s.InternalTrafficPolicy, new(corev1.ServiceInternalTrafficPolicyCluster))
	} else {
		s.InternalTrafficPolicy = nil
	}
	if isLoadBalancer(s) {
		setIfZero(&s.AllocateLoadBalancerNodePorts, new(true))
	}
}

// keepAllocations gives a Service back the addresses and ports that it was allocated and no longer names.
func keepAllocations(old, next *corev1.ServiceSpec) {
	if hasClusterIP(old) && hasClusterIP(next) {
		keepAddresses(old, next)
	}
	if hasHealthCheckPort(old) && hasHealthCheckPort(next) {
		setIfZero(&next.HealthCheckNodePort, old.HealthCheckNodePort)
	}
	if !allocatesNodePorts(old) || !allocatesNodePorts(next) {
		return
	}
	byName := map[string]int32{}
	for _, port := range old.Ports {
		if !usesNodePort(next, port.NodePort) {
			byName[port.Name] = port.NodePort
		}
	}
	for i := range next.Ports {
		setIfZero(&next.Ports[i].NodePort, byName[next.Ports[i].Name])
	}
}

func keepAddresses(old, next *corev1.ServiceSpec) {
	setIfZero(&next.IPFamilyPolicy, old.IPFamilyPolicy)
	// The server keeps None as if it had allocated it. Only a new Service gets the address that the manifest asks for.
	if isHeadless(old) && next.ClusterIP == "" && !hasNodePorts(next) {
		next.ClusterIPs = nil
		return
	}
	setIfZero(&next.ClusterIP, old.ClusterIP)
	if next.ClusterIPs == nil {
		next.ClusterIPs = old.ClusterIPs
	}
	if next.ClusterIP != old.ClusterIP && slices.Equal(next.ClusterIPs, old.ClusterIPs) {
		next.ClusterIPs = []string{next.ClusterIP}
	}
	singleStack := ptr.Deref(next.IPFamilyPolicy, "") == corev1.IPFamilyPolicySingleStack
	next.ClusterIPs = keepPerFamily(old.ClusterIPs, next.ClusterIPs, singleStack)
	next.IPFamilies = keepPerFamily(old.IPFamilies, next.IPFamilies, singleStack)
}

// keepPerFamily completes a list with an entry for each IP family, of which next may name just the first.
func keepPerFamily[T comparable](old, next []T, singleStack bool) []T {
	if len(old) == 0 || !hasPrefix(old, next) {
		return next
	}
	if singleStack {
		return old[:1]
	}
	return old
}

func hasPrefix[T comparable](list, prefix []T) bool {
	return len(prefix) <= len(list) && slices.Equal(list[:len(prefix)], prefix)
}

// dropLeftovers clears the fields that only a Service's former type had a use for, unless they were edited too.
func dropLeftovers(old, next *corev1.ServiceSpec) {
	lost := func(has func(*corev1.ServiceSpec) bool) bool { return has(old) && !has(next) }
	if lost(hasClusterIP) {
		if (next.ClusterIP == "" || next.ClusterIP == old.ClusterIP) && hasPrefix(old.ClusterIPs, next.ClusterIPs) {
			next.ClusterIP, next.ClusterIPs = "", nil
		}
		if slices.Equal(old.IPFamilies, next.IPFamilies) {
			next.IPFamilies = nil
		}
		clearIfSame(&next.IPFamilyPolicy, old.IPFamilyPolicy)
	}
	isNew := func(p corev1.ServicePort) bool { return p.NodePort != 0 && !usesNodePort(old, p.NodePort) }
	if lost(hasNodePorts) && !slices.ContainsFunc(next.Ports, isNew) {
		for i := range next.Ports {
			next.Ports[i].NodePort = 0
		}
	}
	if lost(hasHealthCheckPort) && next.HealthCheckNodePort == old.HealthCheckNodePort {
		next.HealthCheckNodePort = 0
	}
	if lost(isLoadBalancer) {
		clearIfSame(&next.AllocateLoadBalancerNodePorts, old.AllocateLoadBalancerNodePorts)
		clearIfSame(&next.LoadBalancerClass, old.LoadBalancerClass)
	}
	if lost(takesExternalTraffic) && next.ExternalTrafficPolicy == old.ExternalTrafficPolicy {
		next.ExternalTrafficPolicy = ""
	}
}

func clearIfSame[T comparable](field **T, old *T) {
	if ptr.Equal(*field, old) {
		*field = nil
	}
}

func serviceLocks(old, next *corev1.ServiceSpec) []rule.Lock {
	both := func(has func(*corev1.ServiceSpec) bool) bool { return has(old) && has(next) }
	var paths []string
	if both(hasClusterIP) && !both(isHeadless) {
		paths = append(paths, "spec.clusterIP")
		// A second address may come and go, but neither can be exchanged.
		if !hasPrefix(old.ClusterIPs, next.ClusterIPs) && !hasPrefix(next.ClusterIPs, old.ClusterIPs) {
			paths = append(paths, "spec.clusterIPs")
		}
		if !hasPrefix(old.IPFamilies, next.IPFamilies) && !hasPrefix(next.IPFamilies, old.IPFamilies) {
			paths = append(paths, "spec.ipFamilies")
		}
	}
	// A headless Service can never be given the address that these types need.
	if isHeadless(old) && hasNodePorts(next) {
		paths = append(paths, "spec.type")
	}
	if both(isLoadBalancer) {
		paths = append(paths, "spec.loadBalancerClass")
	}
	if both(hasHealthCheckPort) {
		paths = append(paths, "spec.healthCheckNodePort")
	}
	list := immutable(paths...)
	if slices.Contains(paths, "spec.ipFamilies") && !containsAll(old.IPFamilies, next.IPFamilies) {
		list = append(list, forbidden("spec.ipFamilies", "it is immutable, and the cluster may not have that family; if it has, delete the Service"))
	}
	return list
}
