// Package kubetest tests controllers: on a model of a cluster, which needs nothing but Go, or on a real API server.
//
// On a [Model], [Model.Controller] has plantest try every order, crash, stale cache and other writer:
//
//	model := kubetest.NewModel(t, scheme, "config/crd.yaml")
//	plantest.Explore(t, model.Controller(t, operator, kubetest.Step{Owner: v1}, kubetest.Step{Owner: v2}))
//
// On a [Server], a controller runs under a real manager. Its writes are counted, and its cache can be made to lag:
//
//	server := kubetest.Start(t, scheme, "config/crd.yaml")
//	running := server.Run(t, operator.SetupWithManager)
//	server.Create(t, v1)
//	writes := running.Settle(t)
package kubetest
