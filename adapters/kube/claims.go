package kube

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/observe"
)

const serviceKind = "Service"

// Claims are stored in records, so their text can never change.
const (
	nodePortClaim  = "node port "
	clusterIPClaim = "cluster IP "
)

// serviceClaims returns what a Service has, or asks for, that no other Service can have at the same time. The
// server gives a node port to one Service for all protocols.
func serviceClaims(service object.Map) (claims []string) {
	spec := object.Child(service, "spec")
	ports := []any{spec["healthCheckNodePort"]}
	for _, port := range object.List(spec, "ports") {
		ports = append(ports, object.Get(port, "nodePort"))
	}
	for _, port := range ports {
		if n, ok := object.Int(port); ok && n > 0 {
			claims = append(claims, nodePortClaim+strconv.FormatInt(n, 10))
		}
	}
	for _, address := range append([]any{spec["clusterIP"]}, object.List(spec, "clusterIPs")...) {
		if ip, _ := address.(string); ip != "" && ip != corev1.ClusterIPNone {
			claims = append(claims, clusterIPClaim+ip)
		}
	}
	slices.Sort(claims)
	return slices.Compact(claims)
}

// liveClaims returns what a live Service holds, and the caller's own claims, which only its record can tell.
func liveClaims(service object.Map, recordText string) []string {
	claims := append([]string{}, serviceClaims(service)...) // nil would mean "not known"
	var record observe.Record
	if record.Parse(recordText) == nil {
		for _, claim := range record.Claims {
			if !strings.HasPrefix(claim, nodePortClaim) && !strings.HasPrefix(claim, clusterIPClaim) {
				claims = append(claims, claim)
			}
		}
	}
	return claims
}
