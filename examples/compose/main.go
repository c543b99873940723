package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/compose-spec/compose-go/v2/types"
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
	out := &console{format: formats[f.output], stdout: stdout, stderr: log.New(stderr, "", 0)}
	if err := execute(ctx, f, stdin, out); err != nil {
		out.say("compose: " + err.Error())
		return 1
	}
	return 0
}

func execute(ctx context.Context, f *flags, stdin io.Reader, out *console) (err error) {
	project, err := loadProject(ctx, f)
	if err != nil {
		return err
	}
	options, err := f.options(project)
	if err != nil {
		return err
	}
	if !f.engine && !f.apply {
		state, err := readState(f.states, stdin)
		if err != nil {
			return err
		}
		input, err := compose.Translate(project, state, options)
		if err != nil {
			return err
		}
		return preview(f, project, input, out)
	}
	e, err := newExecutor(f, project, options, out)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, e.Close()) }()
	if f.apply {
		return (&applier{project: project, executor: e, out: out}).apply(ctx, options)
	}
	input, err := e.Observe(ctx)
	if err != nil {
		return err
	}
	return preview(f, project, input, out)
}

func preview(f *flags, project *types.Project, input *compose.Input, out *console) error {
	p, err := input.Plan()
	if err != nil {
		return err
	}
	if err := out.show(project, input, p); err != nil {
		return err
	}
	for _, note := range f.notes() {
		out.note(note)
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
