package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/sirupsen/logrus"
	"github.com/spf13/pflag"

	"github.com/reconplan/reconplan/adapters/compose"
)

func main() {
	logrus.SetFormatter(noteFormatter{}) // compose-go warns through logrus
	os.Exit(run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) (status int) {
	f, err := parseFlags(args, stdout)
	switch {
	case errors.Is(err, pflag.ErrHelp):
		return 0
	case err != nil:
		fmt.Fprintf(stderr, "compose: %s\nRun compose --help for the flags.\n", printable(err.Error()))
		return 2
	}
	if err := preview(ctx, f, stdin, stdout, stderr); err != nil {
		fmt.Fprintln(stderr, "compose:", printable(err.Error()))
		return 1
	}
	return 0
}

func preview(ctx context.Context, f *flags, stdin io.Reader, stdout, stderr io.Writer) error {
	project, err := loadProject(ctx, f)
	if err != nil {
		return err
	}
	state, err := readState(f.states, stdin)
	if err != nil {
		return err
	}
	options, err := f.options(project)
	if err != nil {
		return err
	}
	input, err := compose.Translate(project, state, options)
	if err != nil {
		return err
	}
	p, err := input.Plan()
	if err != nil {
		return err
	}
	if err := formats[f.output](stdout, p); err != nil {
		return err
	}
	for _, note := range append(notes(project, input, p), f.notes()...) {
		fmt.Fprintln(stderr, "note:", printable(note))
	}
	return nil
}

func readState(paths []string, stdin io.Reader) (state compose.State, _ error) {
	for _, path := range paths {
		var (
			output []byte
			err    error
		)
		if path == "-" {
			path = "standard input"
			output, err = io.ReadAll(stdin)
		} else {
			output, err = os.ReadFile(path)
		}
		if err != nil {
			return compose.State{}, fmt.Errorf("--state: %w", err)
		}
		if err := state.Add(output); err != nil {
			return compose.State{}, fmt.Errorf("%s: %w", path, err)
		}
	}
	return state, nil
}
