package custom

import (
	"testing"

	"github.com/stretchr/testify/assert"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/reconplan/reconplan/adapters/kube/internal/rule"
)

func TestEffectOfBreaking(t *testing.T) {
	for _, tt := range []struct {
		text, message string
		want          rule.Effect
	}{
		{"self == oldSelf", "", rule.Replace},
		{"size(oldSelf) > 0 ? self == oldSelf : true", "", rule.Replace},
		{"oldSelf == '<auto>' || self == oldSelf", "", rule.Replace},
		{"self.?id == oldSelf.?id", "", rule.Replace},
		{"quantity(self).compareTo(quantity(oldSelf)) == 0", "", rule.Replace},
		{"sets.equivalent(self, oldSelf)", "", rule.Replace},
		{"has(self.id) == has(oldSelf.id)", "", rule.Replace},
		{"!has(oldSelf.id) || has(self.id)", "", rule.Replace},
		{"self.all(n, oldSelf.exists(o, o == n))", "Disks are immutable", rule.Replace},
		{"self >= oldSelf", "", rule.Forbidden},
		{"self == oldSelf || self > oldSelf + 10", "", rule.Forbidden},
		{"quantity(self).compareTo(quantity(oldSelf)) >= 0", "", rule.Forbidden},
		{"!quantity(self).isLessThan(quantity(oldSelf))", "", rule.Forbidden},
		{"oldSelf.all(peer, peer in self)", "", rule.Forbidden},
		{"!(oldSelf == 'live' && self == 'draft')", "", rule.Forbidden},
		{"self != 'oldSelf'", "", rule.None},
		{"oldSelf ==", "", rule.None},
	} {
		t.Run(tt.text, func(t *testing.T) {
			assert.Equal(t, tt.want, effectOfBreaking(apiextensionsv1.ValidationRule{Rule: tt.text, Message: tt.message}))
		})
	}
}
