// Webapp is an operator that is one function: see describe.go.
//
//	kubectl apply -f webapp/config/crd.yaml -f webapp/config/sample.yaml
//	go run ./webapp [-kubeconfig FILE] [-preview]
//
// With -preview it writes nothing, and prints what it would do to each WebApp. config/role.yaml has the
// permissions that it needs.
package main

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"os"

	"github.com/go-logr/logr"
	ctrl "sigs.k8s.io/controller-runtime"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

func main() {
	preview := flag.Bool("preview", false, "print what this build would do, and write nothing")
	flag.Parse()
	ctrl.SetLogger(logr.FromSlogHandler(slog.Default().Handler()))
	if err := run(ctrl.SetupSignalHandler(), *preview); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, preview bool) error {
	if preview {
		return webapp.PrintPreview(ctx, ctrl.GetConfigOrDie(), newScheme(), os.Stdout)
	}
	return webapp.Run(ctx, ctrl.GetConfigOrDie(), ctrl.Options{Scheme: newScheme(), Metrics: metricsserver.Options{BindAddress: "0"}})
}
