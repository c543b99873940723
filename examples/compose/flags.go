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

	states []string
	output string
}

// incompatible lists the flags that contradict each other.
var incompatible = [][2]string{
	{"no-recreate", "force-recreate"}, {"no-recreate", "always-recreate-deps"}, {"no-recreate", "renew-anon-volumes"},
	{"down", "no-start"}, {"down", "no-recreate"}, {"down", "force-recreate"}, {"down", "always-recreate-deps"},
	{"down", "renew-anon-volumes"}, {"down", "no-deps"}, {"build", "no-build"},
}

// unplanned describes the flags of up that are here so that its command lines can be pasted.
const unplanned = "accepted, and changes no plan"

func parseFlags(args []string, help io.Writer) (*flags, error) {
	set := pflag.NewFlagSet("compose", pflag.ContinueOnError)
	f := &flags{set: set, scales: map[string]int{}}
	set.SortFlags = false
	set.SetOutput(io.Discard)
	set.Usage = func() {
		fmt.Fprintf(help, "Usage: compose [flags] [SERVICE...]\n\nPrints what `docker compose up` would do, and why. It changes nothing.\n\n%s", set.FlagUsages())
	}

	set.StringArrayVarP(&f.files, "file", "f", nil, "a Compose `file`; later ones override earlier ones")
	set.StringArrayVar(&f.states, "state", nil, "a `file` with the output of docker inspect, or - for standard input")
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
	set.BoolP("detach", "d", false, unplanned)
	set.IntP("timeout", "t", 0, unplanned)
	set.Bool("build", false, unplanned)
	set.Bool("no-build", false, unplanned)
	set.String("pull", "", unplanned)
	set.Bool("wait", false, unplanned)
	set.Int("wait-timeout", 0, unplanned)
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
		return errors.New("write it as SERVICE=NUM, with a number of 0 or more")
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
		list = append(list, "the plan waits only where a service depends on it; with --wait, up then waits for all")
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
		RemoveOrphans: setting("remove-orphans", f.removeOrphans, "COMPOSE_REMOVE_ORPHANS"),
		Compatibility: setting("compatibility", f.compatibility, "COMPOSE_COMPATIBILITY"),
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
