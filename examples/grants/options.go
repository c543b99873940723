package main

import (
	"errors"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/plan"
)

const usage = `Make the roles, databases, schemas and grants of a PostgreSQL server match a YAML file.

  grants plan [--out FILE] [flags]
  grants apply [FILE] [flags]
  grants why KEY [flags]

`

type options struct {
	verb             string
	filename, dbname string
	out, savedPlan   string
	question         desired.Key
	approve          []plan.Approval
	permissions
}

// permissions are the flags that shape a plan, and so are saved with it. The library saves the approvals.
type permissions struct {
	Adopt      []desired.Key `json:"adopt,omitempty"`
	Rewrite    []desired.Key `json:"rewrite,omitempty"`
	AllowEmpty bool          `json:"allowEmpty,omitempty"`
}

func (o *options) flags() *pflag.FlagSet {
	f := pflag.NewFlagSet("grants", pflag.ContinueOnError)
	f.SortFlags, f.Usage = false, func() {}
	f.StringVarP(&o.filename, "filename", "f", "grants.yaml", "the YAML `FILE`")
	f.StringVarP(&o.dbname, "dbname", "d", "", "the server's `URL`, as for psql (default: what PGHOST, PGUSER and the like say)")
	f.StringVar(&o.out, "out", "", "plan: save the plan in this `FILE`")
	f.Func("adopt", "take over the role, database or schema with this `KEY`, which has no record", appendKey(&o.Adopt))
	f.Func("rewrite", "write this `KEY` again, as for a password that was changed by hand", appendKey(&o.Rewrite))
	f.Func("approve", "lift the hold that shows this `TOKEN`", func(token string) error {
		o.approve = append(o.approve, plan.Approval(token))
		return nil
	})
	f.BoolVar(&o.AllowEmpty, "allow-empty", false, "accept a file that declares nothing, and so drop everything")
	return f
}

func appendKey(keys *[]desired.Key) func(string) error {
	return func(text string) error {
		key, err := desired.ParseKey(text)
		*keys = append(*keys, key)
		return err
	}
}

func (o *options) parse(args []string) (err error) {
	f := o.flags()
	if err := f.Parse(args); err != nil {
		return err
	}
	switch o.verb = f.Arg(0); {
	case o.verb == "help":
		return pflag.ErrHelp
	case o.verb != "plan" && o.verb != "apply" && o.verb != "why":
		return errors.New("the command must be plan, apply or why")
	case f.NArg() > 2, o.verb == "plan" && f.NArg() > 1:
		return fmt.Errorf("unexpected argument %q", f.Arg(f.NArg()-1))
	case f.Changed("out") && (o.verb != "plan" || o.out == ""):
		return errors.New("--out is for plan, and needs a file")
	case o.verb == "why" && f.NArg() < 2:
		return errors.New("why needs a key, such as role/app")
	case o.verb == "why":
		o.question, err = desired.ParseKey(f.Arg(1))
	case f.NArg() == 2 && f.Arg(1) == "": // as an unset shell variable gives
		return errors.New("the name of the saved plan is empty")
	case f.NArg() == 2 && (o.Adopt != nil || o.Rewrite != nil || o.approve != nil || o.AllowEmpty):
		return errors.New("a saved plan has its own --adopt, --rewrite, --approve and --allow-empty: give them to plan")
	default:
		o.savedPlan = f.Arg(1)
	}
	return err
}
