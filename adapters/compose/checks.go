package compose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"

	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/plan"
)

// A comparison is a container, and the service that it should be a replica of.
type comparison struct {
	plan.Subject
	service *service
	replica *replica
}

func serviceChecks() []plan.Check {
	return []plan.Check{
		serviceCheck("state", checkState),
		divergenceCheck("configuration", checkConfiguration),
		fallibleCheck("image", checkImage),
		divergenceCheck("networks", checkNetworks),
		divergenceCheck("mounts", checkMounts),
		divergenceCheck("references", checkReferences),
	}
}

func serviceCheck(name string, check func(comparison) plan.Finding) plan.Check {
	return fallibleCheck(name, func(c comparison) (plan.Finding, error) { return check(c), nil })
}

// fallibleCheck returns a check whose error holds a container, unless another check finds a change.
func fallibleCheck(name string, check func(comparison) (plan.Finding, error)) plan.Check {
	return plan.NewCheck(name, func(p plan.Pair[types.ServiceConfig, struct{}]) (plan.Finding, error) {
		s, badService := dataOf[service](p.Resource.Data)
		r, badReplica := dataOf[replica](p.Instance.Data)
		if err := cmp.Or(badService, badReplica); err != nil {
			return plan.Finding{}, err
		}
		c := comparison{p.Subject, s, r}
		if s.policy == Never && name != "state" && checkState(c).Impact == diff.Restart {
			return plan.Finding{}, nil // beside a repair, a divergence would have the container replaced
		}
		return check(c)
	})
}

// divergenceCheck returns a check that has a container recreated if it finds anything.
func divergenceCheck(name string, find func(comparison) (message string, changes diff.Changes)) plan.Check {
	return serviceCheck(name, func(c comparison) plan.Finding {
		message, changes := find(c)
		if message == "" && len(changes) == 0 {
			return plan.Finding{}
		}
		for i := range changes {
			changes[i].Impact = diff.Replace
		}
		return plan.Finding{Impact: diff.Replace, Message: message, Changes: changes}
	})
}

// checkState finds what no policy can overlook.
func checkState(c comparison) plan.Finding {
	switch r := c.replica; {
	case hasUnknownStatus(r.InspectResponse):
		return plan.Finding{Warning: fmt.Sprintf("has the unknown status %q, and is not touched until that changes", r.State.Status)}
	case r.State.Status == container.StateDead:
		return plan.Finding{Impact: diff.Replace, Repair: true, Message: "it is dead"}
	case r.stranded:
		return plan.Finding{Impact: diff.Replace, Repair: true, Message: "it shares the namespace of a container that is gone"}
	case r.lostNetwork != "":
		return plan.Finding{Impact: diff.Replace, Repair: true, Message: "it cannot start, as the network " + r.lostNetwork + " is gone"}
	case r.leftBy != "" && r.mayRestart:
		return plan.Finding{Impact: diff.Restart, Repair: true, Message: "each start of " + r.leftBy + " renews the namespace that they share"}
	case r.State.Status == container.StatePaused && c.service.starts:
		return plan.Finding{Impact: diff.Update, Repair: true, Message: "it is paused, and should be running"}
	case r.leftBy != "":
		return plan.Finding{Warning: "must be restarted, as each start of " + r.leftBy + " renews the namespace that they share"}
	}
	return plan.Finding{}
}

// visible are the attributes that a container shows much as they were declared.
// They never decide anything: they explain a fingerprint that differs.
type visible struct {
	Image       string            `json:"image,omitempty"`
	Command     string            `json:"command,omitempty"`
	Entrypoint  string            `json:"entrypoint,omitempty"`
	Environment map[string]string `json:"environment"`
	Labels      map[string]string `json:"labels"`
	Ports       string            `json:"ports,omitempty"`
	User        string            `json:"user,omitempty"`
	WorkingDir  string            `json:"working_dir,omitempty"`
}

// visibleRules hide the places where people put secrets. The patterns are valid.
var visibleRules, _ = diff.Compile(diff.Sensitive("command", "entrypoint", "environment.*", "labels.*"))

func checkConfiguration(c comparison) (string, diff.Changes) {
	if c.Record.Digest == c.Digest {
		return "", nil
	}
	if earlier, differs := earlierFingerprint(resolved(c.service.config, c.Links)); differs && earlier == string(c.Record.Digest) {
		return "", nil
	}
	const between = "\x00"
	config, live := &c.service.config, c.replica.Config
	changes, err := visibleRules.Compare(
		visible{
			config.Image, strings.Join(config.Command, between), strings.Join(config.Entrypoint, between),
			config.Environment.ToMapping(), config.Labels, declaredPorts(config), config.User, config.WorkingDir,
		},
		visible{
			live.Image, strings.Join(live.Cmd, between), strings.Join(live.Entrypoint, between),
			types.NewMapping(live.Env), live.Labels, boundPorts(c.replica.HostConfig), live.User, live.WorkingDir,
		},
	)
	if err != nil || len(changes) == 0 {
		return "its configuration has changed", nil
	}
	return "", changes
}

// checkNetworks finds a running container that has lost a network. One that is
// not running is simply attached again.
func checkNetworks(c comparison) (string, diff.Changes) {
	for _, f := range c.service.networks {
		if c.replica.State.Status == container.StateRunning && f.found != nil && !isOn(c.replica.InspectResponse, f.found) {
			return "it is not on " + f.key.String(), nil
		}
	}
	return "", nil
}

func checkMounts(c comparison) (string, diff.Changes) {
	for _, v := range c.service.config.Volumes {
		f := c.service.volumes.byKey[v.Source]
		if v.Type == types.VolumeTypeVolume && f != nil && !slices.ContainsFunc(c.replica.Mounts, func(m container.MountPoint) bool {
			return m.Type == mount.TypeVolume && m.Name == f.name
		}) {
			return "it does not mount the volume " + f.name, nil
		}
	}
	return "", nil
}

func checkReferences(c comparison) (string, diff.Changes) {
	if c.replica.strayedTo != "" {
		return "it shares with a replica of " + c.replica.strayedTo + " that is not the first", nil
	}
	return "", nil
}
