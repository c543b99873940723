package compose

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/reconplan/reconplan/adapters/compose/internal/prestart"
)

// attributeOrder is the order in which compose-go wrote a service until v2.15.
// Later releases moved the fields, but Compose goes on hashing them in this
// order, followed by any others by name.
var attributeOrder = strings.Fields(`
	annotations attach develop blkio_config cap_add cap_drop cgroup_parent cgroup cpu_count cpu_percent
	cpu_period cpu_quota cpu_rt_period cpu_rt_runtime cpus cpuset cpu_shares command configs container_name
	credential_spec deploy device_cgroup_rules devices dns dns_opt dns_search dockerfile domainname entrypoint
	provider environment env_file expose extends external_links extra_hosts group_add gpus hostname healthcheck
	image init ipc isolation labels label_file links logging log_driver log_opt mem_limit mem_reservation
	memswap_limit mem_swappiness mac_address models net network_mode networks oom_kill_disable oom_score_adj pid
	pids_limit platform ports privileged read_only restart runtime secrets security_opt shm_size stdin_open
	stop_grace_period stop_signal storage_opt sysctls tmpfs tty ulimits use_api_socket user userns_mode uts
	volume_driver volumes volumes_from working_dir pre_start post_start pre_stop pull_refresh_after`)

// ServiceFingerprint returns what `docker compose config --hash` prints for a
// service, in Compose 5.5.1. A container's label differs from it if the service shares
// namespaces or volumes with another, as that is first resolved to a container.
// Load a project that has pre_start hooks with [KeepDeclarations].
func ServiceFingerprint(service types.ServiceConfig) (string, error) {
	hooks, err := hashedHooks(&service)
	if err != nil {
		return "", err
	}
	return fingerprint(service, hooks)
}

// hashedHooks returns the pre_start hooks of a service, as loaded, in the form that
// Compose hashes. It is nil if Compose has none for them: they then count as they are.
func hashedHooks(service *types.ServiceConfig) (json.RawMessage, error) {
	hooks, err := prestart.Of(service)
	if err != nil || len(hooks) == 0 || slices.ContainsFunc(hooks, func(h prestart.Hook) bool { return len(h.Newer) > 0 }) {
		return nil, err
	}
	return json.Marshal(hooks)
}

func fingerprint(service types.ServiceConfig, hooks json.RawMessage) (string, error) {
	service.PullRefreshAfter = "" // Compose accepts it, but has no field for it
	return attributeSum(service, hooks)
}

// earlierFingerprint returns what the first release of this package labelled a
// service's containers with, if that can differ from Compose's fingerprint.
func earlierFingerprint(service types.ServiceConfig) (sum string, differs bool) {
	if len(service.PreStart) == 0 && service.PullRefreshAfter == "" {
		return "", false
	}
	sum, err := attributeSum(service, nil)
	return sum, err == nil
}

func attributeSum(service types.ServiceConfig, hooks json.RawMessage) (string, error) {
	service.Build, service.PullPolicy, service.Scale, service.DependsOn, service.Profiles = nil, "", nil, nil, nil
	if service.Deploy != nil {
		service.Deploy = new(*service.Deploy)
		service.Deploy.Replicas = nil
	}
	document, err := json.Marshal(service)
	if err != nil {
		return "", err
	}
	var attributes map[string]json.RawMessage
	if err := json.Unmarshal(document, &attributes); err != nil {
		return "", err
	}
	if hooks != nil {
		attributes["pre_start"] = hooks
	}
	members := make([]string, 0, len(attributes))
	for _, name := range attributeOrder {
		if value, ok := attributes[name]; ok {
			members = append(members, strconv.Quote(name)+":"+string(value))
			delete(attributes, name)
		}
	}
	for name, value := range sorted(attributes) {
		members = append(members, strconv.Quote(name)+":"+string(value))
	}
	return hexSum([]byte("{" + strings.Join(members, ",") + "}")), nil
}

// networkFingerprint returns the fingerprint that Compose stores on a network.
func networkFingerprint(network types.NetworkConfig) string {
	document, _ := json.Marshal(network) // it holds only strings and booleans
	return hexSum(document)
}

// volumeFingerprint returns the fingerprint that Compose stores on a volume.
func volumeFingerprint(volume types.VolumeConfig) string {
	volume.Driver = cmp.Or(volume.Driver, "local")
	document, _ := json.Marshal(volume) // it holds only strings and booleans
	return hexSum(document)
}

func hexSum(document []byte) string {
	sum := sha256.Sum256(document)
	return hex.EncodeToString(sum[:])
}
