package request

import (
	"cmp"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"
)

// An Endpoint is a container's place on a network.
type Endpoint struct {
	Network  string // the engine's name for it
	Settings *network.EndpointSettings
}

// Endpoints returns a replica's endpoints, the main one first.
func (b *Builder) Endpoints(r Replica) ([]Endpoint, error) {
	d := b.draft("services", r.Service)
	return d.endpoints(r, new(b.Project.Services[r.Service])), d.err()
}

func (d *draft) endpoints(r Replica, s *types.ServiceConfig) (endpoints []Endpoint) {
	if s.MacAddress != "" && len(s.Networks) == 0 {
		d.refuse("mac_address", "the service is on none of the project's networks")
	}
	for i, key := range s.NetworksByPriority() {
		name, declared := d.Project.Networks[key].Name, s.Networks[key]
		if slices.ContainsFunc(endpoints, func(e Endpoint) bool { return e.Network == name }) {
			continue
		}
		settings := &network.EndpointSettings{Aliases: []string{d.Names.Container(r.Service, r.Number)}, Links: d.links(r, s)}
		if declared.ServiceNameAliasEnabled() {
			settings.Aliases = append(settings.Aliases, r.Service)
		}
		if declared != nil {
			d.configure(settings, "networks."+key+".", declared)
		}
		if i == 0 && s.MacAddress != "" {
			if own := orZero(declared).MacAddress; own != "" && own != s.MacAddress {
				d.refuse("mac_address", "it differs from that for the network "+key)
			}
			settings.MacAddress = d.macAddress("mac_address", s.MacAddress)
		}
		endpoints = append(endpoints, Endpoint{name, settings})
	}
	return endpoints
}

func (d *draft) configure(settings *network.EndpointSettings, prefix string, declared *types.ServiceNetworkConfig) {
	d.require("1.48", prefix+"gw_priority", declared.GatewayPriority != 0)
	d.require("1.49", prefix+"interface_name", declared.InterfaceName != "")
	settings.Aliases = append(settings.Aliases, declared.Aliases...)
	settings.GwPriority, settings.DriverOpts = declared.GatewayPriority, declared.DriverOpts
	settings.MacAddress = d.macAddress(prefix+"mac_address", declared.MacAddress)
	settings.IPAMConfig = &network.EndpointIPAMConfig{
		IPv4Address: parsed(d, prefix+"ipv4_address", declared.Ipv4Address, netip.ParseAddr).Unmap(),
		IPv6Address: parsed(d, prefix+"ipv6_address", declared.Ipv6Address, netip.ParseAddr),
		LinkLocalIPs: each(declared.LinkLocalIPs, func(address string) netip.Addr {
			return parsed(d, prefix+"link_local_ips", address, netip.ParseAddr)
		}),
	}
	settings.IPAddress = settings.IPAMConfig.IPv4Address
	if declared.InterfaceName != "" {
		settings.DriverOpts = merged(declared.DriverOpts, types.Options{"com.docker.network.endpoint.ifname": declared.InterfaceName})
	}
}

func (d *draft) macAddress(attribute, text string) network.HardwareAddr {
	d.require("1.44", attribute, text != "")
	return network.HardwareAddr(parsed(d, attribute, text, net.ParseMAC))
}

// onNetworks adds the endpoints to a create. Before API 1.44, that takes only one.
func (d *draft) onNetworks(create client.ContainerCreateOptions, mode string, endpoints []Endpoint) Container {
	if mode != "" || len(endpoints) == 0 {
		create.HostConfig.NetworkMode = container.NetworkMode(cmp.Or(mode, network.NetworkNone))
		return Container{Create: create}
	}
	atOnce := len(endpoints)
	if !d.speaks("1.44") {
		atOnce = 1
	}
	create.HostConfig.NetworkMode = container.NetworkMode(endpoints[0].Network)
	create.NetworkingConfig = &network.NetworkingConfig{EndpointsConfig: map[string]*network.EndpointSettings{}}
	for _, e := range endpoints[:atOnce] {
		create.NetworkingConfig.EndpointsConfig[e.Network] = e.Settings
	}
	return Container{create, endpoints[atOnce:]}
}

// links returns the other names by which a replica knows the containers that it links to.
func (d *draft) links(r Replica, s *types.ServiceConfig) (links []string) {
	for _, link := range s.Links {
		service, alias, _ := strings.Cut(link, ":")
		short := d.Names.Replica(service, r.Number)
		for _, name := range r.Linked[service] {
			links = append(links, name+":"+cmp.Or(alias, service), name+":"+short, name+":"+d.Names.Qualified(short))
		}
	}
	for _, link := range s.ExternalLinks {
		name, alias, _ := strings.Cut(link, ":")
		links = append(links, name+":"+cmp.Or(alias, name))
	}
	return links
}
