package executor_test

import (
	"context"
	"errors"
	"log"

	"github.com/compose-spec/compose-go/v2/cli"
	"github.com/compose-spec/compose-go/v2/types"

	"github.com/reconplan/reconplan/adapters/compose"
	"github.com/reconplan/reconplan/adapters/compose/executor"
	"github.com/reconplan/reconplan/plan"
)

// up carries out one plan. To retry what fails, plan again with package loop.
func up(ctx context.Context, project *types.Project) (err error) {
	e, err := executor.New(project, compose.Options{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, e.Close()) }()
	if err := e.Prepare(ctx); err != nil {
		return err
	}
	input, err := e.Observe(ctx)
	if err != nil {
		return err
	}
	p, err := input.Plan()
	if err != nil {
		return err
	}
	if result := (plan.Runner{Concurrency: 16}).Run(ctx, p, e.Do); result.Err != nil {
		return result.Err
	}
	return e.Finish(ctx)
}

func Example() {
	options, err := cli.NewProjectOptions([]string{"compose.yaml"},
		cli.WithOsEnv, cli.WithDotEnv, cli.WithDiscardEnvFile, cli.WithLoadOptions(compose.KeepDeclarations))
	if err != nil {
		log.Fatal(err)
	}
	project, err := options.LoadProject(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	if err := up(context.Background(), project); err != nil {
		log.Fatal(err)
	}
}
