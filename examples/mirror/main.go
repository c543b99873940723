// Mirror makes the tree DST equal to the tree SRC: folders, files, modes and
// symbolic links.
//
//	mirror [-apply] SRC DST
//
// It prints the plan, and changes nothing unless -apply is given. Whatever SRC
// lacks is deleted from DST, so an empty SRC empties it. A missing DST is created.
//
// SRC and DST may be reached through links, but neither may contain the other.
// Links inside them are copied as links, and never followed.
//
// Files are compared by content, and written under a temporary name that is then
// renamed. So other hard links to a file in DST keep their content and mode, and
// the next run mends whatever an interrupted one left. Owners, times and extended
// attributes are not copied; set-id bits are, as part of the mode.
//
// What cannot be read, in either tree, is never taken to be absent: it is held,
// with all that lies beneath it, and the rest is still done. So are the devices,
// pipes and sockets of SRC, which cannot be copied.
//
// The exit status is 1 if anything failed or was held, and 2 for wrong usage.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/reconplan/reconplan/plan"
)

func main() { os.Exit(run(os.Args[1:], os.Stdout, os.Stderr)) }

func run(args []string, stdout, stderr io.Writer) (status int) {
	flags := flag.NewFlagSet("mirror", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.Usage = func() {
		fmt.Fprintln(stderr, "usage: mirror [-apply] SRC DST")
		flags.PrintDefaults()
	}
	apply := flags.Bool("apply", false, "carry out the plan, instead of only printing it")
	switch err := flags.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		return 0
	case err != nil:
		return 2
	case flags.NArg() != 2:
		flags.Usage()
		return 2
	}
	for _, err := range mirror(flags.Arg(0), flags.Arg(1), *apply, stdout) {
		fmt.Fprintln(stderr, "mirror:", printable(err.Error()))
		status = 1
	}
	return status
}

// mirror returns all that keeps dst from becoming equal to src.
func mirror(src, dst string, apply bool, stdout io.Writer) (faults []error) {
	t, err := openTrees(src, dst)
	if err != nil {
		return []error{err}
	}
	defer t.close()
	p, faults, err := t.plan()
	if err != nil {
		return []error{err}
	}
	if _, err := fmt.Fprintf(stdout, "%v", p); err != nil {
		return []error{err}
	}
	if apply {
		runner := plan.Runner{Progress: func(e plan.Event) {
			if e.State == plan.StateFailed {
				faults = append(faults, fmt.Errorf("%v: %w", e.Operation, e.Err))
			}
		}}
		runner.Run(context.Background(), p, plan.Typed(t.carryOut))
	}
	return faults
}

// printable escapes what a terminal would act on, as errors quote file names raw.
func printable(message string) string {
	parts := strings.Split(message, `"`)
	for i, part := range parts {
		parts[i] = strings.Trim(strconv.Quote(part), `"`)
	}
	return strings.Join(parts, `"`)
}
