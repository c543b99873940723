// Package command has the main function that the example controllers share.
package command

import (
	"flag"
	"fmt"
	"log/slog"
	"os"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

// Main runs a manager, with whatever setup adds to it, until the program is interrupted. It reads the flags
// -kubeconfig, -namespace and -metrics-bind-address, and exits if it fails.
func Main(scheme *runtime.Scheme, setup func(ctrl.Manager) error) {
	namespace := flag.String("namespace", "", "the only namespace to watch (default all)")
	metrics := flag.String("metrics-bind-address", "0", `where to serve metrics, such as ":8080"; "0" for nowhere`)
	if flag.Parse(); flag.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "unexpected argument %q\n", flag.Arg(0))
		flag.Usage()
		os.Exit(2)
	}
	options := ctrl.Options{Scheme: scheme, Metrics: metricsserver.Options{BindAddress: *metrics}}
	if *namespace != "" {
		options.Cache.DefaultNamespaces = map[string]cache.Config{*namespace: {}}
	}
	ctrl.SetLogger(logr.FromSlogHandler(slog.NewTextHandler(os.Stderr, nil)))
	if err := run(options, setup); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(options ctrl.Options, setup func(ctrl.Manager) error) error {
	config, err := ctrl.GetConfig()
	if err != nil {
		return err
	}
	mgr, err := ctrl.NewManager(config, options)
	if err != nil {
		return err
	}
	if err := setup(mgr); err != nil {
		return err
	}
	return mgr.Start(ctrl.SetupSignalHandler())
}
