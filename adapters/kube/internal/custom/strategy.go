package custom

import (
	"context"
	"slices"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/adapters/kube/internal/rule"
)

// strategy runs the server's own pruning, defaulting and validation. The validators are built on
// the first change, since most objects never change.
type strategy struct {
	root    *structural.Structural
	openAPI func() validation.SchemaValidator
	// storage is the schema of the version in which objects are kept, if that is another and needs no webhook.
	storage *structural.Structural

	allRules, valueRules, samenessRules, guardRules func() *cel.Validator
}

func newStrategy(root, storage *structural.Structural) *strategy {
	return &strategy{
		root:    root,
		storage: storage,
		openAPI: sync.OnceValue(func() validation.SchemaValidator {
			return validation.NewSchemaValidatorFromOpenAPI(root.ToKubeOpenAPI())
		}),
		allRules:      validator(root, rule.None, rule.Replace, rule.Forbidden),
		valueRules:    validator(root, rule.None),
		samenessRules: validator(root, rule.Replace),
		guardRules:    validator(root, rule.Forbidden),
	}
}

// validator compiles the rules whose breaking has one of some effects.
func validator(root *structural.Structural, effects ...rule.Effect) func() *cel.Validator {
	return sync.OnceValue(func() *cel.Validator {
		filtered := root.DeepCopy()
		filter := structural.Visitor{Structural: func(s *structural.Structural) bool {
			s.XValidations = slices.DeleteFunc(slices.Clone(s.XValidations), func(r apiextensionsv1.ValidationRule) bool {
				return !slices.Contains(effects, effectOfBreaking(r.Rule, s))
			})
			return true
		}}
		filter.Visit(filtered)
		return cel.NewValidator(filtered, true, celconfig.PerCallLimit)
	})
}

func (s *strategy) Store(obj, _ object.Map) (object.Map, error) {
	stored, err := object.Clone(obj)
	if err != nil {
		return nil, err
	}
	pruning.Prune(stored, s.root, true)
	defaulting.PruneNonNullableNullsWithoutDefaults(stored, s.root)
	if err := objectmeta.Coerce(nil, stored, s.root, true, false); err != nil {
		return nil, err
	}
	defaulting.Default(stored, s.root)
	if s.storage != nil { // Only what both versions declare survives the way to storage and back.
		pruning.Prune(stored, s.storage, true)
		defaulting.Default(stored, s.storage)
		pruning.Prune(stored, s.root, true)
	}
	return stored, nil
}

func (s *strategy) Validate(obj object.Map, isNew bool) field.ErrorList {
	if faults := validation.ValidateCustomResource(nil, obj, s.openAPI()); len(faults) > 0 {
		return faults // The rules assume values of the right type.
	}
	if isNew { // A transition rule with optionalOldSelf runs without an old object too.
		return s.evaluate(s.allRules(), obj, nil)
	}
	return s.evaluate(s.valueRules(), obj, nil)
}

func (s *strategy) Locks(old, next object.Map, _ int) []rule.Lock {
	var locks []rule.Lock
	add := func(rules *cel.Validator, effect rule.Effect) {
		for _, fault := range s.evaluate(rules, next, old) {
			locks = append(locks, rule.Lock{Broken: fault.Field, Effect: effect, Reason: fault.Detail})
		}
	}
	add(s.samenessRules(), rule.Replace)
	add(s.guardRules(), rule.Forbidden)
	return locks
}

func (s *strategy) evaluate(rules *cel.Validator, obj object.Map, old any) field.ErrorList {
	faults, _ := rules.Validate(context.Background(), nil, s.root, obj, old, celconfig.RuntimeCELCostBudget)
	// A rule that this library cannot compile may be one that the server can.
	return faults.Filter(func(err error) bool { return strings.Contains(err.Error(), "rule compile error") })
}
