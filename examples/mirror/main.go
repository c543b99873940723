// Mirror makes the tree DST equal to the tree SRC: folders, files, modes and
// symbolic links.
//
//	mirror [-apply [-watch]] SRC DST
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
// With -watch, it goes on until it is interrupted. It follows the events of both
// trees, prints each operation once that is done, and tries again what has failed.
// Every five minutes, and when the system has lost events, it reads both trees again.
// A folder that cannot be watched is polled. While SRC is missing, DST stays as it is;
// but what rm -r deletes on the way is deleted in DST too.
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
	"os/signal"
	"strconv"
	"strings"
	"syscall"

	"github.com/reconplan/reconplan/plan"
)

func main() { os.Exit(run(os.Args[1:], os.Stdout, os.Stderr)) }

func run(args []string, stdout, stderr io.Writer) (status int) {
	flags := flag.NewFlagSet("mirror", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.Usage = func() {
		fmt.Fprintln(stderr, "usage: mirror [-apply [-watch]] SRC DST")
		flags.PrintDefaults()
	}
	apply := flags.Bool("apply", false, "carry out the plan, instead of only printing it")
	watch := flags.Bool("watch", false, "with -apply: keep DST equal to SRC until interrupted")
	switch err := flags.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		return 0
	case err != nil:
		return 2
	case flags.NArg() != 2 || *watch && !*apply:
		flags.Usage()
		return 2
	}
	complain := func(err error) { fmt.Fprintln(stderr, "mirror:", printable(err.Error())) }
	var faults []error
	if !*watch {
		faults = mirror(flags.Arg(0), flags.Arg(1), *apply, stdout)
	} else if err := follow(flags.Arg(0), flags.Arg(1), stdout, complain); err != nil {
		faults = []error{err}
	}
	for _, err := range faults {
		complain(err)
		status = 1
	}
	return status
}

func follow(src, dst string, stdout io.Writer, complain func(error)) error {
	f, err := newFollower(src, dst, stdout, complain)
	if err != nil {
		return err
	}
	defer f.close()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return f.follow(ctx)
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
