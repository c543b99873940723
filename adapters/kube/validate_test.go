package kube_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/reconplan/reconplan/adapters/kube"
)

func TestValidateStrictly(t *testing.T) {
	a := newAdapter(t, parse(t, `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, spec: {group: example.com, names: {kind: Gadget}, versions: [
		{name: v1, served: true, schema: &schema {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {size: {type: integer}}}}}}},
		{name: v2, served: false, schema: *schema}]}}`))
	for text, want := range map[string]string{
		document("Gadget", "", "spec: {size: null}"):                           "",
		document("Secret", "", "stringData: {a: a}"):                           "",
		`{apiVersion: example.org/v1, kind: Other, metadata: {name: a}, a: 1}`: "",
		document("Gadget", "", "spec: {sise: 1}"):                              "Gadget has no field spec.sise",
		document("Secret", "", "strngData: {a: hunter2}"):                      "Secret has no field strngData",
		document("GadgetV2", "", "spec: {}"):                                   "example.com/v2 is not served; Gadget has v1",
		`{apiVersion: apps/v2, kind: Deployment, metadata: {name: a}}`:         "apps/v2 is not served",
	} {
		t.Run(text, func(t *testing.T) {
			assert.NoError(t, a.Validate(parse(t, text)))
			if err := a.ValidateStrictly(parse(t, text)); want == "" {
				assert.NoError(t, err)
			} else if assert.ErrorContains(t, err, want) {
				assert.ErrorIs(t, err, kube.ErrInvalidObject)
				assert.NotContains(t, err.Error(), "hunter2")
			}
		})
	}
}
