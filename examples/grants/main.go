package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"unicode"

	"github.com/jackc/pgx/v5"
	"github.com/spf13/pflag"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	code := (&command{stdout: os.Stdout, stderr: os.Stderr}).run(ctx, os.Args[1:])
	stop()
	os.Exit(code)
}

// A command is one run of the program.
type command struct {
	options
	stdout, stderr io.Writer
	tracer         pgx.QueryTracer // may be nil
}

// run returns the exit code.
func (c *command) run(ctx context.Context, args []string) int {
	switch err := c.parse(args); {
	case errors.Is(err, pflag.ErrHelp):
		fmt.Fprint(c.stdout, usage, new(options).flags().FlagUsages())
		return 0
	case err != nil:
		c.complain("grants", fmt.Errorf("%w; see grants --help", err))
		return 2
	}
	if err := c.carryOut(ctx); err != nil {
		c.complain("grants", err)
		return 1
	}
	return 0
}

// complain keeps the names in a server's message from driving the terminal.
func (c *command) complain(prefix string, err error) {
	for line := range strings.SplitSeq(err.Error(), "\n") {
		words := strings.FieldsFunc(line, func(r rune) bool { return !unicode.IsGraphic(r) })
		fmt.Fprintf(c.stderr, "%s: %s\n", prefix, strings.Join(words, " "))
	}
}
