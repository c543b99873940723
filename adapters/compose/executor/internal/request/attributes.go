package request

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/tree"
	"github.com/compose-spec/compose-go/v2/types"
)

const notTranslated = "it is not translated for the engine"

// Each attribute of a service, a network or a volume is on one of these lists, with all that is
// beneath it, or else is refused. So is whatever a later release of compose-go adds.
var (
	// Those that become part of a request, or of a plan.
	translated = patterns(`
		annotations blkio_config cap_add cap_drop cgroup cgroup_parent command container_name cpu_count cpu_percent cpu_period
		cpu_quota cpu_rt_period cpu_rt_runtime cpu_shares cpus cpuset depends_on device_cgroup_rules devices dns dns_opt dns_search
		domainname entrypoint env_file environment expose external_links extra_hosts gpus group_add hostname image init ipc isolation
		label_file labels links logging mac_address mem_limit mem_reservation mem_swappiness memswap_limit network_mode
		oom_kill_disable oom_score_adj pid pids_limit platform pre_start privileged profiles pull_policy read_only restart runtime
		scale security_opt shm_size stdin_open stop_grace_period stop_signal storage_opt sysctls tmpfs tty ulimits umask user
		userns_mode uts volume_driver volumes_from working_dir
		deploy.replicas deploy.restart_policy.{condition,max_attempts}
		deploy.resources.limits.{cpus,memory,pids} deploy.resources.reservations.{memory,devices}
		healthcheck.{test,interval,timeout,retries,start_period,start_interval,disable}
		networks.*.{aliases,driver_opts,gw_priority,interface_name,ipv4_address,ipv6_address,link_local_ips}
		networks.*.{mac_address,priority,use_service_name_alias}
		ports.[].{target,published,host_ip,protocol}
		post_start.[].{command,user,privileged,working_dir,environment} pre_stop.[].{command,user,privileged,working_dir,environment}
		configs.[].{source,target,uid,gid,mode} secrets.[].{source,target,uid,gid,mode}
		volumes.[].{type,source,target,read_only,consistency} volumes.[].bind.{selinux,propagation,create_host_path,recursive}
		volumes.[].volume.{labels,nocopy,subpath} volumes.[].tmpfs.{size,mode} volumes.[].image.subpath

		name driver driver_opts external internal attachable enable_ipv4 enable_ipv6
		ipam.{driver,options} ipam.config.[].{subnet,gateway,ip_range,aux_addresses}`)

	// Those that describe the service to people, or to other commands. An image that must be built is refused when it is looked for.
	descriptive = patterns(`attach build develop extends ports.[].{name,app_protocol,mode}`)

	// Those that have no effect under Compose either.
	ineffective = patterns(`
		pull_refresh_after deploy.{mode,labels,update_config,rollback_config,placement,endpoint_mode}
		deploy.restart_policy.{delay,window} deploy.resources.reservations.{cpus,generic_resources}`)
)

// patterns reads a list of paths, in which "a.{b,c}" stands for "a.b a.c".
func patterns(list string) (paths []tree.Path) {
	for entry := range strings.FieldsSeq(list) {
		stem, ends, _ := strings.Cut(strings.TrimSuffix(entry, "}"), "{")
		for end := range strings.SplitSeq(ends, ",") {
			paths = append(paths, tree.Path(stem+end))
		}
	}
	return paths
}

// Screen refuses each attribute of a definition that no request has a place for. It
// returns the paths of those that are left out because Compose leaves them out.
func Screen[T types.ServiceConfig | types.NetworkConfig | types.VolumeConfig](b *Builder, section, key string, definition T) (ignored []string, _ error) {
	document, err := json.Marshal(definition)
	if err != nil {
		return nil, err
	}
	d := b.draft(section, key)
	return d.screen(document, tree.NewPath()), d.err()
}

func (d *draft) screen(value json.RawMessage, at tree.Path) (ignored []string) {
	var (
		members map[string]json.RawMessage
		items   []json.RawMessage
	)
	name := strings.ReplaceAll(at.String(), ".[]", "")
	leadsToListed := at == "" || slices.ContainsFunc(slices.Concat(translated, descriptive, ineffective), func(p tree.Path) bool {
		parts := p.Parts()
		return at.Matches(tree.NewPath(parts[:min(len(parts), len(at.Parts()))]...))
	})
	switch {
	case slices.Contains([]string{"null", "{}", "[]"}, string(value)) && leadsToListed:
	case slices.ContainsFunc(translated, at.Matches), slices.ContainsFunc(descriptive, at.Matches):
	case slices.ContainsFunc(ineffective, at.Matches):
		return []string{d.path + "." + name}
	case leadsToListed && json.Unmarshal(value, &members) == nil:
		for _, member := range slices.Sorted(maps.Keys(members)) {
			ignored = append(ignored, d.screen(members[member], at.Next(member))...)
		}
	case leadsToListed && json.Unmarshal(value, &items) == nil:
		for _, item := range items {
			ignored = append(ignored, d.screen(item, at.Next(tree.PathMatchList))...)
		}
	default:
		d.refuse(name, notTranslated)
	}
	return ignored
}

// Overruled returns the paths of a service's settings that have no effect where
// they stand, here as under Compose.
func (b *Builder) Overruled(service string) (paths []string) {
	s := b.Project.Services[service]
	note := func(attribute string, overruled bool) {
		if path := "services." + service + "." + attribute; overruled && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	for _, f := range b.files(&s) {
		note(f.attribute+".{uid,gid,mode}", !f.isCopied() && (f.UID != "" || f.GID != "" || f.Mode != nil))
	}
	for _, v := range s.Volumes {
		note("volumes.bind", v.Bind != nil && v.Type != types.VolumeTypeBind && !fitsString(v))
		note("volumes.bind.selinux", orZero(v.Bind).SELinux != "" && !fitsString(v))
		note("volumes.volume", v.Type != types.VolumeTypeVolume && v.Volume != nil)
		note("volumes.tmpfs", v.Type != types.VolumeTypeTmpfs && v.Tmpfs != nil)
		note("volumes.image", v.Type != types.VolumeTypeImage && v.Image != nil)
	}
	for _, entry := range s.VolumesFrom {
		note(`volumes_from (its ":ro")`, strings.HasSuffix(entry, ":ro"))
	}
	return paths
}
