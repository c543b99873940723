package compose

import (
	"cmp"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"
)

func nameClaim(name string) string { return "name " + name }

// A port is one of the host's.
type port struct {
	number   uint16
	protocol string
}

// A publication is a port on an address. The zero address is all of them.
type publication struct {
	port
	address netip.Addr
}

// appendPublication adds a fixed port. With none or a range, the engine picks a free one.
func appendPublication(list []publication, address netip.Addr, number, protocol string) []publication {
	n, err := strconv.ParseUint(number, 10, 16)
	if err != nil || n == 0 {
		return list
	}
	return append(list, publication{port{uint16(n), strings.ToLower(cmp.Or(protocol, "tcp"))}, address.Unmap()})
}

// publishedBy returns what each of a service's containers takes when it starts.
func publishedBy(config *types.ServiceConfig) (list []publication) {
	if config.NetworkMode == network.NetworkHost {
		return nil // the engine discards its ports
	}
	for _, p := range config.Ports {
		address, _ := netip.ParseAddr(strings.Trim(p.HostIP, "[]")) // none means all
		list = appendPublication(list, address, p.Published, p.Protocol)
	}
	return list
}

// publishedOn returns what a container has while it runs.
func publishedOn(c *container.InspectResponse) (list []publication) {
	add := func(ports network.PortMap) {
		for target, bindings := range ports {
			for _, b := range bindings {
				list = appendPublication(list, b.HostIP, b.HostPort, string(target.Proto()))
			}
		}
	}
	if c.HostConfig != nil && !c.HostConfig.NetworkMode.IsHost() {
		add(c.HostConfig.PortBindings)
	}
	if hasOwnNetworking(c) && isLive(c) {
		add(c.NetworkSettings.Ports)
	}
	return list
}

// addresses lists for each port the addresses on which anyone publishes it.
// Claims conflict only when they are equal, so a wildcard claims all that it covers.
type addresses map[port][]netip.Addr

func knownAddresses(project *types.Project, containers []*container.InspectResponse) addresses {
	known := addresses{}
	add := func(list []publication) {
		for _, p := range list {
			if address := cmp.Or(p.address, netip.IPv4Unspecified()); !slices.Contains(known[p.port], address) {
				known[p.port] = append(known[p.port], address)
			}
		}
	}
	for _, config := range project.Services {
		add(publishedBy(&config))
	}
	for _, c := range containers {
		add(publishedOn(c))
	}
	return known
}

func (known addresses) claims(list []publication) (claims []string) {
	for _, p := range list {
		for _, address := range known[p.port] {
			if p.covers(address) {
				claims = append(claims, "port "+netip.AddrPortFrom(address, p.number).String()+"/"+p.protocol)
			}
		}
	}
	slices.Sort(claims)
	return slices.Compact(claims)
}

func (p publication) covers(address netip.Addr) bool {
	return !p.address.IsValid() || p.address == address || p.address.IsUnspecified() && p.address.Is4() == address.Is4()
}
