package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/compose-spec/compose-go/v2/utils"
	"github.com/spf13/pflag"

	"github.com/reconplan/reconplan/adapters/compose"
	"github.com/reconplan/reconplan/desired"
)

type flags struct {
	set *pflag.FlagSet

	files, envFiles, profiles, services []string
	name, directory                     string
	allResources, compatibility, noDeps bool
	scales                              map[string]int

	forceRecreate, noRecreate, recreateDeps, renewVolumes bool
	removeOrphans, noStart, skipProviders                 bool
	down, volumes, yes                                    bool
	confirmed                                             []string

	rolled []string
	budget desired.Rollout

	engine, apply        bool
	timeout, waitTimeout int
	states               []string
	output               string
}

// incompatible lists the flags that contradict each other.
var incompatible = [][2]string{
	{"no-recreate", "force-recreate"}, {"no-recreate", "always-recreate-deps"}, {"no-recreate", "renew-anon-volumes"},
	{"down", "no-start"}, {"down", "no-recreate"}, {"down", "force-recreate"}, {"down", "always-recreate-deps"},
	{"down", "renew-anon-volumes"}, {"down", "no-deps"}, {"build", "no-build"},
}

// pullPolicies are the values of --pull. With the first two, each service keeps its own.
var pullPolicies = []string{"", "policy", types.PullPolicyAlways, types.PullPolicyMissing, types.PullPolicyNever, types.PullPolicyBuild}

func parseFlags(args []string, help io.Writer) (*flags, error) {
	set := pflag.NewFlagSet("compose", pflag.ContinueOnError)
	f := &flags{set: set, scales: map[string]int{}}
	set.SortFlags = false
	set.SetOutput(io.Discard)
	set.Usage = func() {
		fmt.Fprintf(help, "Usage: compose [flags] [SERVICE...]\n\nPrints what `docker compose up` would do, and why. It changes nothing without --apply.\n\n%s", set.FlagUsages())
	}

	set.StringArrayVarP(&f.files, "file", "f", nil, "a Compose `file`; later ones override earlier ones")
	set.StringArrayVar(&f.states, "state", nil, "a `file` with the output of docker inspect, or - for standard input")
	set.BoolVar(&f.engine, "engine", false, "plan against the engine that DOCKER_HOST names")
	set.BoolVar(&f.apply, "apply", false, "plan against the engine, and carry the plan out")
	set.StringVarP(&f.output, "output", "o", "text", "the `format`: text, json or mermaid")
	set.StringVarP(&f.name, "project-name", "p", "", "the project's `name`")
	set.StringVar(&f.directory, "project-directory", "", "the project's `directory`, if not that of the first file")
	set.StringArrayVar(&f.envFiles, "env-file", nil, "a `file` of variables, in place of .env")
	set.StringArrayVar(&f.profiles, "profile", nil, "enable a `profile`")
	set.BoolVar(&f.allResources, "all-resources", false, "include networks and volumes that no service uses")
	set.BoolVar(&f.compatibility, "compatibility", false, "join the parts of names with _")
	set.Func("scale", "set the number of a service's containers, as `SERVICE=NUM`", f.addScale)
	set.BoolVar(&f.noDeps, "no-deps", false, "leave out what the named services depend on")
	set.BoolVar(&f.noStart, "no-start", false, "plan create: start nothing")
	set.BoolVar(&f.forceRecreate, "force-recreate", false, "recreate the named services, or all, even if nothing has changed")
	set.BoolVar(&f.recreateDeps, "always-recreate-deps", false, "recreate what the named services depend on")
	set.BoolVar(&f.noRecreate, "no-recreate", false, "keep containers that have diverged")
	set.BoolVarP(&f.renewVolumes, "renew-anon-volumes", "V", false, "recreate containers, with new anonymous volumes")
	set.BoolVar(&f.removeOrphans, "remove-orphans", false, "remove containers of unknown services, and one-offs that have ended")
	set.BoolVarP(&f.yes, "yes", "y", false, "agree to recreate every volume that has diverged, losing its data")
	set.StringArrayVar(&f.confirmed, "confirm-volume", nil, "agree to lose the data of the volume with this `key`")
	set.BoolVar(&f.skipProviders, "skip-providers", false, "plan nothing for provider services")
	set.BoolVar(&f.down, "down", false, "plan down")
	set.BoolVarP(&f.volumes, "volumes", "v", false, "with --down, remove the project's volumes")
	set.StringArrayVar(&f.rolled, "roll", nil, "change the containers of a `service` one at a time, waiting for health")
	set.Func("max-unavailable", "with --roll, how many containers may be down at once: a `number`, or one with %", amountInto(&f.budget.MaxUnavailable))
	set.Func("max-surge", "with --roll, how many extra containers there may be: a `number`, or one with %", amountInto(&f.budget.MaxSurge))
	set.IntVarP(&f.timeout, "timeout", "t", 0, "with --apply, the `seconds` that a container has to stop")
	set.String("pull", "", "with --apply, the pull `policy` of every service: always, missing or never")
	set.Bool("wait", false, "with --apply, wait until every service is healthy or running")
	set.IntVar(&f.waitTimeout, "wait-timeout", 0, "with --apply, the `seconds` that each wait may take")
	set.Bool("build", false, "nothing is built, so --apply refuses this flag for a service that has a build")
	set.Bool("no-build", false, "with --apply, pull a missing image that has both a name and a build")
	set.BoolP("detach", "d", false, "accepted: containers always run in the background")
	if err := set.Parse(args); err != nil {
		return nil, err
	}
	f.services = set.Args()
	if list := os.Getenv("COMPOSE_ENV_FILES"); list != "" && len(f.envFiles) == 0 {
		f.envFiles = strings.Split(list, ",")
	}
	return f, f.check()
}

func (f *flags) addScale(argument string) error {
	name, number, _ := strings.Cut(argument, "=")
	count, err := strconv.Atoi(number)
	if err != nil || count < 0 {
		return errors.New("write SERVICE=NUM, with a number of 0 or more")
	}
	f.scales[name] = count
	return nil
}

func (f *flags) value(name string) string { return f.set.Lookup(name).Value.String() }

func (f *flags) on(name string) bool { return f.value(name) == "true" }

// notes say what up would do for these flags that no plan shows.
func (f *flags) notes() (list []string) {
	if f.on("build") || f.value("pull") == types.PullPolicyAlways || f.value("pull") == types.PullPolicyBuild {
		list = append(list, "nothing is built or pulled here; up also recreates the containers of an image that changes")
	}
	if f.on("wait") {
		list = append(list, "the plan waits only for services that others depend on; with --wait, up then waits for all")
	}
	return list
}

func (f *flags) check() error {
	for _, pair := range incompatible {
		if f.on(pair[0]) && f.on(pair[1]) {
			return fmt.Errorf("--%s and --%s are incompatible", pair[0], pair[1])
		}
	}
	switch {
	case formats[f.output] == nil:
		return fmt.Errorf("unknown format %q: use text, json or mermaid", f.output)
	case f.volumes && !f.down:
		return errors.New("--volumes needs --down")
	case len(f.states) > 0 && (f.engine || f.apply):
		return errors.New("--state takes the place of an engine, and is incompatible with --engine and --apply")
	case len(f.rolled) == 0 && (f.set.Changed("max-unavailable") || f.set.Changed("max-surge")):
		return errors.New("--max-unavailable and --max-surge need --roll")
	case f.set.Changed("max-unavailable") && isNone(f.budget.MaxUnavailable) && isNone(f.budget.MaxSurge):
		return errors.New("with --max-unavailable and --max-surge both 0, no container can be replaced; raise one")
	case len(f.rolled) > 0 && (f.down || f.noStart):
		return errors.New("--roll starts containers, and is incompatible with --down and --no-start")
	case f.apply && !slices.Contains(pullPolicies, f.value("pull")):
		return fmt.Errorf("unknown --pull policy %q: use always, missing or never", f.value("pull"))
	case f.apply && f.waitTimeout < 0:
		return errors.New("--wait-timeout cannot be negative")
	case slices.Contains(f.files, "-") && slices.Contains(f.states, "-"):
		return errors.New("--file and --state cannot both read standard input")
	}
	return nil
}

func (f *flags) options(project *types.Project) (compose.Options, error) {
	// A variable stands in for a flag that is not given.
	setting := func(flag string, value bool, variable string) bool {
		return value || !f.set.Changed(flag) && utils.StringToBool(project.Environment[variable])
	}
	o := compose.Options{
		Services: f.services, ConfirmVolumes: f.confirmed, RenewAnonymousVolumes: f.renewVolumes, SkipProviders: f.skipProviders,
		Rollouts:      f.rollouts(),
		RemoveOrphans: setting("remove-orphans", f.removeOrphans, "COMPOSE_REMOVE_ORPHANS"),
		Compatibility: setting("compatibility", f.compatibility, "COMPOSE_COMPATIBILITY"),
	}
	for _, name := range f.rolled {
		if err := checkSelected(project, "--roll", name); err != nil {
			return o, err
		}
	}
	for _, key := range f.confirmed {
		if _, ok := project.Volumes[key]; !ok {
			return o, fmt.Errorf("--confirm-volume: the selected services use no volume with the key %q", key)
		}
	}
	if f.volumes || f.yes && !f.down {
		o.ConfirmVolumes = project.VolumeNames()
	}
	if f.down {
		o.Command = compose.Down
	} else if f.noStart {
		o.Command = compose.Create
	}
	if f.forceRecreate || f.renewVolumes {
		o.Recreate = compose.Force
	}
	if f.recreateDeps {
		o.RecreateDependencies = compose.Force
	}
	if f.noRecreate {
		o.Recreate, o.RecreateDependencies = compose.Never, compose.Never
	}
	return o, nil
}
