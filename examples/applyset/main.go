package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/pflag"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	code := run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
	stop()
	os.Exit(code)
}

// A command is one run of the program.
type command struct {
	options
	stdin          io.Reader
	stdout, stderr io.Writer
}

// run returns the exit code.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	log.SetLogger(logr.Discard())
	c := command{stdin: stdin, stdout: stdout, stderr: stderr}
	err := c.parse(args)
	switch {
	case errors.Is(err, pflag.ErrHelp):
		fmt.Fprint(stdout, c.usage())
		return 0
	case err != nil:
		fmt.Fprintf(stderr, "applyset: %v\nSee applyset --help.\n", err)
		return 2
	case c.verb == "plan":
		err = c.plan(ctx)
	case c.verb == "why":
		err = c.why(ctx)
	case c.watch:
		err = c.follow(ctx)
	default:
		err = c.apply(ctx)
	}
	if err != nil {
		c.complain("applyset", err)
		return 1
	}
	return 0
}
