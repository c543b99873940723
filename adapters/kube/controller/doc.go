// Package controller makes a whole controller of one function, which says what objects should exist for an owner.
//
//	func describe(app *App, c *controller.Children) error {
//		config := c.Add(configMap(app))
//		c.Add(deployment(app)).RestartOn(config)
//		return nil
//	}
//
//	kinds := []client.Object{&corev1.ConfigMap{}, &appsv1.Deployment{}}
//	err := controller.New("app", &App{}, describe, controller.Options{Kinds: kinds}).SetupWithManager(mgr)
//
// Start with [New], [Children.Add] and the methods of [Child]. The package watches, compares, orders, writes and
// prunes; keeps the owner's conditions; records events and metrics; and can [Controller.Preview] an upgrade.
package controller
