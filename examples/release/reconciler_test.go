package main

import (
	"context"
	"errors"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/reconplan/reconplan/examples/release/api"
)

// In each row, one App is to be created and one deleted.
func TestReconcileWithFailingRequests(t *testing.T) {
	errBroken := errors.New("the server is broken")
	exists, notFound := apierrors.NewAlreadyExists(schema.GroupResource{}, ""), apierrors.NewNotFound(schema.GroupResource{}, "")
	tests := []struct {
		name                 string
		failingList          client.ObjectList
		createErr, deleteErr error
		wantErr              error
		wantWrites           []string
	}{
		{name: "already exists counts as success", createErr: exists, wantWrites: []string{"create", "delete"}},
		{name: "not found counts as success", deleteErr: notFound, wantWrites: []string{"create", "delete"}},
		{name: "a failed create is an error, and the delete goes on", createErr: errBroken, wantErr: errBroken, wantWrites: []string{"create", "delete"}},
		{name: "a failed delete is an error, and the create goes on", deleteErr: errBroken, wantErr: errBroken, wantWrites: []string{"create", "delete"}},
		{name: "a failed list of Releases deletes nothing", failingList: &api.ReleaseList{}, wantErr: errBroken},
		{name: "a failed list of Configs deletes nothing", failingList: &api.ConfigList{}, wantErr: errBroken},
		{name: "a failed list of Apps deletes nothing", failingList: &api.AppList{}, wantErr: errBroken},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			var writes []string
			r, err := newReconciler(fake.NewClientBuilder().WithScheme(newScheme()).WithObjects(
				&api.Release{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "v2"}, Spec: api.ReleaseSpec{Components: []api.Component{dns2}}},
				&api.Config{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: dns2.ObjectName()}, Status: configured},
				newApp("ns", dns1, controllerName),
			).WithInterceptorFuncs(interceptor.Funcs{
				List: func(ctx context.Context, c client.WithWatch, list client.ObjectList, options ...client.ListOption) error {
					if reflect.TypeOf(list) == reflect.TypeOf(test.failingList) {
						return errBroken
					}
					return c.List(ctx, list, options...)
				},
				Apply: func(context.Context, client.WithWatch, runtime.ApplyConfiguration, ...client.ApplyOption) error {
					writes = append(writes, "create")
					return test.createErr
				},
				Delete: func(context.Context, client.WithWatch, client.Object, ...client.DeleteOption) error {
					writes = append(writes, "delete")
					return test.deleteErr
				},
			}).Build())
			require.NoError(t, err)

			_, err = r.Reconcile(t.Context(), ctrl.Request{NamespacedName: client.ObjectKey{Namespace: "ns"}})
			assert.ErrorIs(t, err, test.wantErr)
			assert.ElementsMatch(t, test.wantWrites, writes)
		})
	}
}
