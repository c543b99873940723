package request

import (
	"net/netip"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"
)

// Network returns the request that makes a network.
func (b *Builder) Network(key string, n types.NetworkConfig) (client.NetworkCreateOptions, error) {
	d := b.draft("networks", key)
	d.require("1.48", "enable_ipv4", n.EnableIPv4 != nil && !*n.EnableIPv4)
	create := client.NetworkCreateOptions{
		Driver: n.Driver, Options: n.DriverOpts, Labels: merged(n.Labels, n.CustomLabels),
		Internal: n.Internal, Attachable: n.Attachable, EnableIPv4: n.EnableIPv4, EnableIPv6: n.EnableIPv6,
	}
	if ipam := n.Ipam; ipam.Driver != "" || len(ipam.Config) > 0 || len(ipam.Options) > 0 {
		create.IPAM = &network.IPAM{Driver: ipam.Driver, Options: ipam.Options, Config: each(ipam.Config, d.pool)}
	}
	return create, d.err()
}

func (d *draft) pool(declared *types.IPAMPool) network.IPAMConfig {
	p := orZero(declared)
	pool := network.IPAMConfig{
		Subnet:     parsed(d, "ipam.config.subnet", p.Subnet, netip.ParsePrefix),
		IPRange:    parsed(d, "ipam.config.ip_range", p.IPRange, netip.ParsePrefix),
		Gateway:    parsed(d, "ipam.config.gateway", p.Gateway, netip.ParseAddr),
		AuxAddress: map[string]netip.Addr{},
	}
	for name, address := range p.AuxiliaryAddresses {
		pool.AuxAddress[name] = parsed(d, "ipam.config.aux_addresses", address, netip.ParseAddr)
	}
	return pool
}

// Volume returns the request that makes a volume.
func Volume(v types.VolumeConfig) client.VolumeCreateOptions {
	return client.VolumeCreateOptions{Name: v.Name, Driver: v.Driver, DriverOpts: v.DriverOpts, Labels: merged(v.Labels, v.CustomLabels)}
}
