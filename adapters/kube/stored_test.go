package kube_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reconplan/reconplan/adapters/kube"
)

// Users' objects have marks like these. Add to them, and never change them.
func TestMarksOfVersion1(t *testing.T) {
	a, err := kube.New(kube.Config{FieldManager: "planner", Namespace: "ns", DigestKey: []byte("key")})
	require.NoError(t, err)
	for record, obj := range map[string]kube.Object{
		"r1{o=shop;d=v1-a76nwt2xqqdprqlmikwltwu47cjba5t7z4v6uptiyjkf5rbrbzfa;h=rimd5ufg}": &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: "p", Labels: map[string]string{"app": "web"}},
			Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "web", Resources: corev1.ResourceRequirements{
				Limits: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("0.5")},
			}}}},
		},
		"r1{o=shop;d=v1-gklzvc7bbl26dzsuko3v5wmbynoamyzlv4g6mkvdinbm4a5bkewq;h=rimd5ufg}": parse(t,
			`{apiVersion: v1, kind: Service, metadata: {name: s, annotations: {a: b}}, spec: {ports: [{port: 80}]}, status: {}}`),
		"r1{o=shop;d=k1-6s5maeufr6onjlrkjyfboac5lvlhyfm5s2o6ruzdj3ay5a6zqfhq;h=anrhpwzl}": parse(t,
			`{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {password: hunter2}}`),
	} {
		written, err := a.Manifest(firstOperation(t, build(t, a, []kube.Object{obj}, nil)))
		require.NoError(t, err)
		assert.Equal(t, record, written.GetAnnotations()["reconplan/record"])
		assert.Equal(t, owner, written.GetLabels()["owner.reconplan/planner"])
	}
}

func TestTheMarkThatNamesItsObjectAndTheClaimsOfAService(t *testing.T) {
	a := newAdapter(t)
	for key, manifest := range map[string]string{
		"Deployment.apps/ns/web":                            `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}}`,
		"ClusterRole.rbac.authorization.k8s.io/system:shop": `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: "system:shop"}}`,
		`Role.rbac.authorization.k8s.io/ns/"the café"`:      `{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: the café}}`,
	} {
		assert.Equal(t, key, asWritten(t, a, manifest)[0].GetAnnotations()["reconplan/object"])
	}
	service := asWritten(t, a, `{apiVersion: v1, kind: Service, metadata: {name: s}, spec: {clusterIP: 10.0.0.9, ports: [{nodePort: 30080}]}}`)[0]
	assert.Contains(t, service.GetAnnotations()["reconplan/record"], ";c=cluster%20IP%2010.0.0.9;c=node%20port%2030080}")
}
