package compose

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/moby/moby/api/types/container"
)

// declaredPorts and boundPorts write a service's ports and a container's in one
// form, for a reason to show.
func declaredPorts(config *types.ServiceConfig) string {
	var ports []string
	for _, p := range config.Ports {
		address, _ := netip.ParseAddr(strings.Trim(p.HostIP, "[]")) // none means all
		ports = append(ports, formatPort(address, p.Published, fmt.Sprintf("%d/%s", p.Target, strings.ToLower(cmp.Or(p.Protocol, "tcp")))))
	}
	return joinSorted(ports)
}

func boundPorts(host *container.HostConfig) string {
	if host == nil {
		return ""
	}
	var ports []string
	for target, bindings := range host.PortBindings {
		for _, b := range bindings {
			ports = append(ports, formatPort(b.HostIP, b.HostPort, target.String()))
		}
	}
	return joinSorted(ports)
}

func formatPort(address netip.Addr, published, target string) string {
	switch {
	case address.Is6():
		return fmt.Sprintf("[%v]:%s:%s", address, published, target)
	case address.Is4():
		return fmt.Sprintf("%v:%s:%s", address, published, target)
	case published != "":
		return published + ":" + target
	}
	return target
}

func joinSorted(list []string) string {
	slices.Sort(list)
	return strings.Join(list, " ")
}
