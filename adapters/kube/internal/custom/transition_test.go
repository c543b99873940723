package custom

import (
	"testing"

	"github.com/stretchr/testify/assert"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"github.com/reconplan/reconplan/adapters/kube/internal/rule"
)

func TestEffectOfBreaking(t *testing.T) {
	var id structural.Structural
	id.XValidations = apiextensionsv1.ValidationRules{{Rule: "self == oldSelf"}}
	on := &structural.Structural{Properties: map[string]structural.Structural{"id": id, "backup": {}}}
	for want, rules := range map[rule.Effect][]string{
		rule.Replace: {
			"self == oldSelf",
			"oldSelf == self",
			"!(self != oldSelf)",
			"self.a == oldSelf.a && self.b[0] == oldSelf.b[0]",
			"size(oldSelf) > 0 ? self == oldSelf : true",
			"oldSelf == '' || self == oldSelf",
			"!has(oldSelf.backup) || has(self.backup) && self.backup == oldSelf.backup",
			"!oldSelf.hasValue() || self == oldSelf.value()",
			"self.?id == oldSelf.?id",
			"self.?id.orValue('') == oldSelf.?id.orValue('')",
			"quantity(self).compareTo(quantity(oldSelf)) == 0",
			"sets.equivalent(self, oldSelf)",
			"has(self.id) == has(oldSelf.id)",
			"!has(oldSelf.id) || has(self.id)",
		},
		rule.Forbidden: {
			"self == oldSelf || oldSelf == 'Off'",
			"self == oldSelf || self == ''",
			"self == oldSelf || !oldSelf",
			"oldSelf.phase == 'Ready' ? self.size == oldSelf.size : true",
			"self != oldSelf",
			"self == oldSelf + 1",
			"self.previous == oldSelf.current",
			"!has(oldSelf.backup) || has(self.backup)",
			"has(oldSelf.id) || !has(self.id)",
			"self.all(n, oldSelf.exists(o, o == n))",
			"self >= oldSelf",
			"self == oldSelf || self > oldSelf + 10",
			"quantity(self).compareTo(quantity(oldSelf)) >= 0",
			"!quantity(self).isLessThan(quantity(oldSelf))",
			"oldSelf.all(peer, peer in self)",
			"!(oldSelf == 'live' && self == 'draft')",
			"oldSelf.hasValue() || self == 1",
		},
		rule.None: {"self != 'oldSelf'", "oldSelf =="},
	} {
		for _, text := range rules {
			t.Run(text, func(t *testing.T) { assert.Equal(t, want, effectOfBreaking(text, on)) })
		}
	}
}
