package request

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/containerd/platforms"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/reconplan/reconplan/adapters/compose"
)

// A Replica says which of a service's containers a request is for.
type Replica struct {
	Service string
	Number  int

	// Linked has the names of the containers of each service that its links name.
	Linked map[string][]string
}

// A Container is the create of a container, and the connects that must follow it.
type Container struct {
	Create   client.ContainerCreateOptions
	Connects []Endpoint
}

// Container returns the requests that make a replica.
func (b *Builder) Container(r Replica, c compose.Container) (Container, error) {
	d, s := b.draft("services", r.Service), &c.Service
	config := &container.Config{
		Image: c.Image, Cmd: s.Command, Entrypoint: s.Entrypoint, WorkingDir: s.WorkingDir, User: s.User,
		Env:      Variables(merged(types.Mapping(b.Environment).ToMappingWithEquals(), s.Environment)),
		Hostname: s.Hostname, Domainname: s.DomainName, NetworkDisabled: s.NetworkMode == "disabled",
		Tty: s.Tty, OpenStdin: s.StdinOpen, AttachStdout: true, AttachStderr: true,
		Labels: c.Labels, StopSignal: s.StopSignal, Healthcheck: d.healthcheck(s.HealthCheck),
	}
	if s.StopGracePeriod != nil {
		config.StopTimeout = new(int(time.Duration(*s.StopGracePeriod) / time.Second))
	}
	host := d.host(s)
	config.ExposedPorts, host.PortBindings = d.ports(s)
	host.Binds, host.Mounts = d.mounts(s, c.Inherited)
	host.Links = d.links(r, s)

	create := client.ContainerCreateOptions{Name: c.Name, Config: config, HostConfig: host, Platform: d.platform(s)}
	return d.onNetworks(create, s.NetworkMode, d.endpoints(r, s)), d.err()
}

// Platform returns the platform that a service asks for, or nil.
func (b *Builder) Platform(service string) (*ocispec.Platform, error) {
	d := b.draft("services", service)
	return d.platform(new(b.Project.Services[service])), d.err()
}

func (d *draft) platform(s *types.ServiceConfig) *ocispec.Platform {
	text := cmp.Or(s.Platform, d.Project.Environment["DOCKER_DEFAULT_PLATFORM"])
	if text == "" {
		return nil
	}
	d.require("1.41", "platform", true)
	return new(parsed(d, "platform", text, platforms.Parse))
}

func (d *draft) host(s *types.ServiceConfig) *container.HostConfig {
	d.require("1.41", "cgroup", s.Cgroup != "")
	d.require("1.43", "annotations", len(s.Annotations) > 0)
	d.require("1.56", "umask", s.Umask != nil)
	logging := orZero(s.Logging)
	host := &container.HostConfig{
		Annotations: s.Annotations, Init: s.Init, Runtime: s.Runtime, Isolation: container.Isolation(s.Isolation), Umask: s.Umask,
		Privileged: s.Privileged, CapAdd: s.CapAdd, CapDrop: s.CapDrop, GroupAdd: s.GroupAdd, Sysctls: s.Sysctls,
		IpcMode: container.IpcMode(s.Ipc), PidMode: container.PidMode(s.Pid), UTSMode: container.UTSMode(s.Uts),
		UsernsMode: container.UsernsMode(s.UserNSMode), CgroupnsMode: container.CgroupnsMode(s.Cgroup),
		ReadonlyRootfs: s.ReadOnly, VolumeDriver: s.VolumeDriver, VolumesFrom: s.VolumesFrom, StorageOpt: s.StorageOpt, Tmpfs: map[string]string{},
		DNS:       each(s.DNS, func(address string) netip.Addr { return parsed(d, "dns", address, netip.ParseAddr) }),
		DNSSearch: s.DNSSearch, DNSOptions: s.DNSOpts, ExtraHosts: s.ExtraHosts.AsList(":"),
		Resources: d.resources(s), ShmSize: int64(s.ShmSize), OomScoreAdj: int(s.OomScoreAdj),
		RestartPolicy: d.restartPolicy(s), LogConfig: container.LogConfig{Type: logging.Driver, Config: logging.Options},
	}
	for _, entry := range s.Tmpfs {
		target, options, _ := strings.Cut(entry, ":")
		host.Tmpfs[target] = options
	}
	for _, option := range s.SecurityOpt {
		if option == "systempaths=unconfined" {
			host.MaskedPaths, host.ReadonlyPaths = []string{}, []string{}
		} else {
			host.SecurityOpt = append(host.SecurityOpt, parsed(d, "security_opt", option, d.securityOption))
		}
	}
	return host
}

// securityOption puts a seccomp profile in the place of its path, as the engine reads no file of the client's.
func (d *draft) securityOption(option string) (string, error) {
	name, value, hasValue := strings.Cut(option, "=")
	if !hasValue {
		name, value, hasValue = strings.Cut(option, ":")
	}
	switch {
	case !hasValue && name != "no-new-privileges":
		return "", fmt.Errorf("%q has no value", option)
	case name != "seccomp" || value == "unconfined" || value == "builtin":
		return option, nil
	case value == "":
		return "", fmt.Errorf("%q names no profile", option)
	}
	profile, err := os.ReadFile(d.Project.RelativePath(value))
	if err != nil {
		return "", err
	}
	inline := bytes.NewBufferString("seccomp=")
	if err := json.Compact(inline, profile); err != nil {
		return "", fmt.Errorf("%s is not JSON: %w", value, err)
	}
	return inline.String(), nil
}

func (d *draft) restartPolicy(s *types.ServiceConfig) container.RestartPolicy {
	name, count, _ := strings.Cut(s.Restart, ":")
	attempts := parsed(d, "restart", count, strconv.Atoi)
	if policy := orZero(s.Deploy).RestartPolicy; policy != nil {
		name, attempts = policy.Condition, int(orZero(policy.MaxAttempts))
	}
	synonyms := map[string]string{"none": "no", "any": "always"}
	return container.RestartPolicy{Name: container.RestartPolicyMode(cmp.Or(synonyms[name], name)), MaximumRetryCount: attempts}
}

func (d *draft) healthcheck(check *types.HealthCheckConfig) *container.HealthConfig {
	if check == nil {
		return nil
	}
	d.require("1.44", "healthcheck.start_interval", check.StartInterval != nil)
	if check.StartInterval != nil && check.StartPeriod == nil {
		d.refuse("healthcheck.start_interval", "it needs a start_period")
	}
	health := &container.HealthConfig{
		Test: check.Test, Retries: int(orZero(check.Retries)),
		Interval: time.Duration(orZero(check.Interval)), Timeout: time.Duration(orZero(check.Timeout)),
		StartPeriod: time.Duration(orZero(check.StartPeriod)), StartInterval: time.Duration(orZero(check.StartInterval)),
	}
	if check.Disable {
		health.Test = []string{"NONE"}
	}
	return health
}

func (d *draft) ports(s *types.ServiceConfig) (network.PortSet, network.PortMap) {
	exposed, published := network.PortSet{}, network.PortMap{}
	for _, p := range s.Ports {
		port := parsed(d, "ports", fmt.Sprintf("%d/%s", p.Target, p.Protocol), network.ParsePort)
		exposed[port] = struct{}{}
		address := parsed(d, "ports", strings.Trim(p.HostIP, "[]"), netip.ParseAddr)
		published[port] = append(published[port], network.PortBinding{HostIP: address, HostPort: p.Published})
	}
	for _, entry := range s.Expose {
		for port := range parsed(d, "expose", entry, network.ParsePortRange).All() {
			exposed[port] = struct{}{}
		}
	}
	return exposed, published
}
