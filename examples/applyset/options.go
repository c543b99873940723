package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/plan"
)

type options struct {
	verb string

	files, live                    []string
	recursive                      bool
	namespace, kubeconfig, context string
	output                         string

	fieldManager, name, adoptFrom string
	adopt, prune, allowEmpty      bool
	approve, createOnly, former   []string

	out, savedPlan string
	question       desired.Key

	wait, watch       bool
	timeout, interval time.Duration
}

func (o *options) flags() *pflag.FlagSet {
	f := pflag.NewFlagSet("applyset", pflag.ContinueOnError)
	f.SortFlags, f.Usage = false, func() {}
	f.StringArrayVarP(&o.files, "filename", "f", nil, "a file, a folder, or - for standard input")
	f.BoolVarP(&o.recursive, "recursive", "R", false, "also read the folders inside a folder")
	f.StringVarP(&o.namespace, "namespace", "n", "", "the namespace of the set; without it, manifests may name any")
	f.StringVar(&o.kubeconfig, "kubeconfig", "", "the kubeconfig file")
	f.StringVar(&o.context, "context", "", "the kubeconfig context")
	f.StringVarP(&o.output, "output", "o", "text", "text, json or mermaid")
	f.StringVar(&o.fieldManager, "field-manager", "applyset", "the manager that applies")
	f.StringVar(&o.name, "name", "", "the set, which owns its objects (default: the field manager)")
	f.BoolVar(&o.adopt, "adopt", false, "take over objects that belong to no set, and the fields of kubectl apply")
	f.StringVar(&o.adoptFrom, "adopt-from", "", "as --adopt, and also those that belong to this other set")
	f.StringArrayVar(&o.former, "former-manager", nil, "take over the fields of this manager, and remove those that no manifest states")
	f.BoolVar(&o.prune, "prune", false, "delete the set's objects, of any kind, that have left the manifests")
	f.BoolVar(&o.allowEmpty, "allow-empty", false, "accept an empty set, and so prune everything")
	f.StringArrayVar(&o.approve, "approve", nil, "lift the hold that shows this token")
	f.StringArrayVar(&o.createOnly, "create-only", nil, "leave a path as it is live, as in Deployment.apps=spec.replicas")
	f.StringArrayVar(&o.live, "live", nil, "plan, why: read the live objects from this file, not from a cluster")
	f.StringVar(&o.out, "out", "", "plan: save the plan in this file, for review")
	f.StringVar(&o.savedPlan, "plan", "", "apply: do nothing that is not in this saved plan")
	f.BoolVar(&o.wait, "wait", false, "apply: until every object is healthy, and every pruned one is gone")
	f.DurationVar(&o.timeout, "timeout", 5*time.Minute, "apply: how long to go on once the manifests are checked")
	f.BoolVar(&o.watch, "watch", false, "apply: go on until interrupted; follow the files, and repair drift")
	f.DurationVar(&o.interval, "interval", 2*time.Second, "apply: the pause between passes")
	return f
}

func (*options) usage() string {
	return `Plan and apply a set of Kubernetes manifests.

  applyset plan  -f PATH [--live FILE] [--out FILE] [flags]
  applyset apply -f PATH [--plan FILE] [--wait | --watch] [flags]
  applyset why KEY -f PATH [--live FILE] [flags]

` + new(options).flags().FlagUsages()
}

func (o *options) parse(args []string) error {
	f := o.flags()
	if err := f.Parse(args); err != nil {
		return err
	}
	o.files = splitLists(o.files)
	// All sets that have no name of their own share one, and would prune each other.
	named := f.Changed("name") || f.Changed("field-manager")
	o.verb, o.name = f.Arg(0), cmp.Or(o.name, o.fieldManager)
	nameFaults := validation.IsValidLabelValue(o.name)
	words := 1
	if o.verb == "why" {
		words++
	}
	switch {
	case o.verb == "help":
		return pflag.ErrHelp
	case o.verb != "plan" && o.verb != "apply" && o.verb != "why":
		return errors.New("the command must be plan or apply, or why")
	case f.NArg() > words:
		return fmt.Errorf("unexpected argument %q: each file needs its own -f", f.Arg(words))
	case len(o.files) == 0:
		return errors.New("-f is required")
	case !slices.Contains([]string{"text", "json", "mermaid"}, o.output):
		return fmt.Errorf("-o %q: the formats are text, json and mermaid", o.output)
	case o.fieldManager == "":
		return errors.New("--field-manager must not be empty")
	case slices.Contains(o.former, ""):
		return errors.New("--former-manager must not be empty")
	case len(nameFaults) > 0 && len(o.live) == 0:
		return fmt.Errorf("%q cannot name a set, so give another --name: %s", o.name, nameFaults[0])
	case o.adoptFrom == o.name:
		return errors.New("--adopt-from must name another set")
	case o.prune && !named:
		return errors.New("--prune needs --name or --field-manager, to tell this set from others")
	case o.verb == "apply" && len(o.live) > 0:
		return errors.New("--live is for plan: apply reads the cluster")
	case o.verb != "apply" && (o.wait || o.watch):
		return errors.New("--wait and --watch are for apply")
	case slices.Contains(o.files, "-") && (o.watch || slices.Contains(o.live, "-")):
		return errors.New("standard input can be read only once, so -f - does not go with --watch or --live -")
	case o.interval <= 0 || o.timeout <= 0:
		return errors.New("--interval and --timeout must be positive")
	}
	if _, err := o.rules(); err != nil {
		return err
	}
	return o.parseReview(f)
}

// parseReview checks what has to do with saved plans and explanations.
func (o *options) parseReview(f *pflag.FlagSet) (err error) {
	switch {
	case f.Changed("out") && (o.verb != "plan" || o.out == ""):
		return errors.New("--out is for plan, and needs a file")
	case f.Changed("plan") && (o.verb != "apply" || o.savedPlan == ""): // an unset shell variable must not skip the review
		return errors.New("--plan is for apply, and needs a file")
	case o.savedPlan != "" && o.watch:
		return errors.New("--plan does not go with --watch, which applies what nobody has reviewed")
	case o.verb != "why":
		return nil
	case f.NArg() < 2:
		return errors.New("why needs a key, such as Deployment.apps/default/web")
	case o.output != "text":
		return errors.New("why prints only text")
	}
	o.question, err = desired.ParseKey(f.Arg(1))
	return err
}

// splitLists reads "a.yaml,b.yaml" as kubectl does, unless a file has that very name.
func splitLists(paths []string) (split []string) {
	for _, path := range paths {
		if _, err := os.Stat(path); err == nil {
			split = append(split, path)
		} else {
			split = append(split, strings.Split(path, ",")...)
		}
	}
	return split
}

// rules returns those of --create-only, by kind.
func (o *options) rules() (map[string][]diff.Rule, error) {
	rules := map[string][]diff.Rule{}
	for _, flag := range o.createOnly {
		kind, path, ok := strings.Cut(flag, "=")
		if !ok || kind == "" {
			return nil, fmt.Errorf("--create-only %q: write KIND=PATH, as in Deployment.apps=spec.replicas", flag)
		}
		if _, err := diff.Compile(diff.CreateOnly(path)); err != nil {
			return nil, fmt.Errorf("--create-only %q: %w", flag, err)
		}
		rules[kind] = append(rules[kind], diff.CreateOnly(path))
	}
	return rules, nil
}

func (o *options) adopts() bool { return o.adopt || o.adoptFrom != "" }

func (o *options) formerManagers() []string {
	if o.adopts() {
		return append(slices.Clip(o.former), kube.ClientSideApply)
	}
	return o.former
}

func (o *options) planOptions() plan.Options {
	options := plan.Options{Owner: o.name, Adopt: o.adopts(), Prune: o.prune, AllowEmpty: o.allowEmpty}
	for _, token := range o.approve {
		options.Approve = append(options.Approve, plan.Approval(token))
	}
	return options
}
