package dryrun

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/adapters/kube/internal/kinds"
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/adapters/kube/internal/rule"
)

func TestBetaVersionsHaveDefaultsAndLocks(t *testing.T) {
	const (
		policy  = `{apiVersion: admissionregistration.k8s.io/v1beta1, kind: MutatingAdmissionPolicy, metadata: {name: a}, spec: `
		flow    = `{apiVersion: flowcontrol.apiserver.k8s.io/v1beta3, kind: FlowSchema, metadata: {name: a}, spec: `
		class   = `{apiVersion: storage.k8s.io/v1beta1, kind: VolumeAttributesClass, metadata: {name: a}, driverName: a, parameters: `
		request = `{apiVersion: resource.k8s.io/v1beta1, kind: ResourceClaim, metadata: {name: a}, spec: {devices: {requests: [{name: a, deviceClassName: `
		later   = `{apiVersion: resource.k8s.io/v1beta2, kind: ResourceClaim, metadata: {name: a}, spec: {devices: {requests: [{name: a, exactly: {deviceClassName: `
		bundle  = `{apiVersion: certificates.k8s.io/v1alpha1, kind: ClusterTrustBundle, metadata: {name: a}, spec: {signerName: `
	)
	for _, tt := range []struct {
		name, stored, desired string
		want                  rule.Effect
	}{
		{
			"defaults inside an atomic list",
			policy + `{failurePolicy: Fail, matchConstraints: {matchPolicy: Equivalent, namespaceSelector: {}, objectSelector: {}, resourceRules: [{resources: [pods], scope: "*"}]}}}`,
			policy + `{matchConstraints: {resourceRules: [{resources: [pods]}]}}}`, rule.None,
		},
		{"a default for zero", flow + `{matchingPrecedence: 1000}}`, flow + `{}}`, rule.None},
		{"a change", flow + `{matchingPrecedence: 500}}`, flow + `{}}`, rule.Update},
		{"a lock", class + `{a: a}}`, class + `{a: b}}`, rule.Replace},
		{"defaults of another layout", request + `a, allocationMode: ExactCount, count: 1}]}}}`, request + `a}]}}}`, rule.None},
		{"a lock of another layout", request + `a, allocationMode: ExactCount, count: 1}]}}}`, request + `b}]}}}`, rule.Replace},
		{"derived defaults", later + `a, allocationMode: ExactCount, count: 1}}]}}}`, later + `a}}]}}}`, rule.None},
		{"a kind that is not stable yet", bundle + `a/a}}`, bundle + `a/b}}`, rule.Replace},
	} {
		t.Run(tt.name, func(t *testing.T) {
			result, err := Apply(Request{Desired: parse(t, tt.desired), Live: afterApply(t, kinds.Catalog{}, tt.stored), Manager: manager})
			require.NoError(t, err)
			assert.Equal(t, tt.want, result.Effect(), lines(result))
			assert.Empty(t, result.Doubt)
		})
	}
}

func TestOurEntryMovesToTheManifestsVersion(t *testing.T) {
	const budget = `kind: PodDisruptionBudget, metadata: {name: a}, spec: {minAvailable: 1}}`
	live := afterApply(t, kinds.Catalog{}, `{apiVersion: policy/v1beta1, `+budget)
	live["apiVersion"] = "policy/v1"
	req := Request{Desired: parse(t, `{apiVersion: policy/v1, `+budget), Live: live, Manager: manager}
	result, err := Apply(req)
	require.NoError(t, err)
	assert.Equal(t, Result{Transfer: "it was last applied as policy/v1beta1"}, result)
	patch, err := Prepare(req)
	require.NoError(t, err)
	require.Len(t, patch, 1)
	assert.Equal(t, "policy/v1", object.String(object.List(patch[0].Value)[0], "apiVersion"))
}
