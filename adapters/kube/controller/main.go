package controller

import (
	"context"
	"fmt"
	"io"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// Run runs the controller under a manager of its own, until ctx ends.
func (c *Controller) Run(ctx context.Context, config *rest.Config, options manager.Options) error {
	mgr, err := manager.New(config, options)
	if err != nil {
		return err
	}
	if err := c.SetupWithManager(mgr); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

// PrintPreview writes the text of [Controller.Preview].
func (c *Controller) PrintPreview(ctx context.Context, config *rest.Config, scheme *runtime.Scheme, w io.Writer) error {
	uncached, err := client.New(config, client.Options{Scheme: scheme})
	if err != nil {
		return err
	}
	previews, err := c.Preview(ctx, uncached)
	if err == nil {
		_, err = fmt.Fprint(w, previews)
	}
	return err
}
