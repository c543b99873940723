package custom

import (
	"slices"

	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/parser"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"github.com/reconplan/reconplan/adapters/kube/internal/rule"
)

// effectOfBreaking tells what it takes to make a change that a transition rule, one that reads oldSelf, refuses.
// A rule that plainly asks for sameness makes a field immutable. Any other ("may only grow", "no way back") may
// guard something that recreating would destroy. For a rule that is no transition rule it returns rule.None.
// on is the schema that has the rule.
func effectOfBreaking(text string, on *structural.Structural) rule.Effect {
	expr := parse(text)
	if expr == nil || !reads(expr, "oldSelf") {
		return rule.None
	}
	var r reading
	if r.plain(expr, true) && (r.asksSameness || len(r.required) > 0 && !slices.ContainsFunc(r.required, func(field ast.Expr) bool { return !isImmutable(field, on) })) {
		return rule.Replace
	}
	return rule.Forbidden
}

// A reading is what has been found in a rule.
type reading struct {
	asksSameness bool
	// required are the x of each has(self.x) that must hold.
	required []ast.Expr
}

// plain reports whether an expression is nothing but demands for sameness, and tests for whether a value is set.
// wanted says whether the rule passes when the expression is true, or when it is false.
func (r *reading) plain(e ast.Expr, wanted bool) bool {
	if e.Kind() != ast.CallKind {
		return e.Kind() == ast.LiteralKind
	}
	switch function, args := operands(e); function {
	case operators.LogicalNot:
		return r.plain(args[0], !wanted)
	case operators.LogicalAnd, operators.LogicalOr:
		return r.plain(args[0], wanted) && r.plain(args[1], wanted)
	case operators.Conditional:
		return new(reading).plain(args[0], true) && r.plain(args[1], wanted) && r.plain(args[2], wanted)
	case operators.Has, "hasValue":
		if wanted && len(args) == 1 && reads(e, "self") {
			r.required = append(r.required, args[0])
		}
		return true
	}
	if holds, ok := comparesWithOld(e); ok {
		r.asksSameness = true
		return holds == wanted
	}
	return testsOldForEmptiness(e)
}

// comparesWithOld knows the ways to ask whether a value is as it was. holds is false for those that negate that.
func comparesWithOld(e ast.Expr) (holds, ok bool) {
	function, args := operands(e)
	if function == "equivalent" && len(args) == 3 { // sets.equivalent(a, b)
		function, args = operators.Equals, args[1:]
	}
	if function != operators.Equals && function != operators.NotEquals {
		return false, false
	}
	if inner, pair := operands(args[0]); inner == "compareTo" && len(pair) == 2 && isLiteral(args[1], types.Int(0)) {
		args = pair
	}
	return function == operators.Equals, mirrors(args[0], args[1]) || mirrors(args[1], args[0])
}

// mirrors reports whether old is now with oldSelf in the place of self.
func mirrors(now, old ast.Expr) bool {
	return reads(now, "self") && !reads(now, "oldSelf") && !reads(old, "self") && alike(now, old)
}

func alike(now, old ast.Expr) bool {
	// With optionalOldSelf, the old value has to be unwrapped.
	if function, args := operands(old); (function == "value" || function == "orValue") && len(args) > 0 && args[0].AsIdent() == "oldSelf" {
		old = args[0]
	}
	if now.Kind() != old.Kind() {
		return false
	}
	switch now.Kind() {
	case ast.IdentKind:
		return now.AsIdent() == old.AsIdent() || now.AsIdent() == "self" && old.AsIdent() == "oldSelf"
	case ast.LiteralKind:
		return now.AsLiteral().Equal(old.AsLiteral()) == types.True
	case ast.SelectKind:
		return now.AsSelect().FieldName() == old.AsSelect().FieldName() && alike(now.AsSelect().Operand(), old.AsSelect().Operand())
	case ast.ListKind:
		return slices.EqualFunc(now.AsList().Elements(), old.AsList().Elements(), alike)
	case ast.MapKind:
		return now.AsMap().Size() == 0 && old.AsMap().Size() == 0
	}
	f, these := operands(now)
	g, those := operands(old)
	return f != "" && f == g && slices.EqualFunc(these, those, alike)
}

// testsOldForEmptiness knows oldSelf == "", size(oldSelf) > 0 and the like, which let a field be set once.
func testsOldForEmptiness(e ast.Expr) bool {
	function, args := operands(e)
	if !slices.Contains([]string{operators.Equals, operators.NotEquals, operators.Greater}, function) || reads(e, "self") {
		return false
	}
	if inner, _ := operands(args[0]); inner == "size" {
		return isLiteral(args[1], types.Int(0))
	}
	return isLiteral(args[1], types.String("")) || isLiteral(args[1], types.NullValue)
}

// isImmutable reports whether self.x has a rule of its own that asks for sameness. "!has(oldSelf.x) || has(self.x)"
// then only completes that rule, which the server does not run on a field that is removed.
func isImmutable(field ast.Expr, on *structural.Structural) bool {
	s := schemaOf(field, on)
	if s == nil {
		return false
	}
	for _, own := range s.XValidations {
		if r, expr := new(reading), parse(own.Rule); expr != nil && r.plain(expr, true) && r.asksSameness {
			return true
		}
	}
	return false
}

func schemaOf(e ast.Expr, self *structural.Structural) *structural.Structural {
	if e.Kind() != ast.SelectKind {
		return self
	}
	if parent := schemaOf(e.AsSelect().Operand(), self); parent != nil {
		if property, ok := parent.Properties[e.AsSelect().FieldName()]; ok {
			return &property
		}
	}
	return nil
}

// operands returns the function that an expression calls, if any, and its receiver and arguments.
func operands(e ast.Expr) (function string, args []ast.Expr) {
	if e.Kind() != ast.CallKind {
		return "", nil
	}
	call := e.AsCall()
	if call.IsMemberFunction() {
		args = append(args, call.Target())
	}
	return call.FunctionName(), append(args, call.Args()...)
}

func isLiteral(e ast.Expr, value any) bool {
	return e.Kind() == ast.LiteralKind && e.AsLiteral() == value
}

// parse leaves macros as the calls that they are written as. It returns nil for what is not CEL.
func parse(text string) ast.Expr {
	p, err := parser.NewParser(parser.EnableOptionalSyntax(true))
	if err != nil {
		return nil
	}
	tree, faults := p.Parse(common.NewTextSource(text))
	if len(faults.GetErrors()) > 0 {
		return nil
	}
	return tree.Expr()
}

func reads(expr ast.Expr, variable string) (found bool) {
	ast.PreOrderVisit(expr, ast.NewExprVisitor(func(e ast.Expr) {
		found = found || e.Kind() == ast.IdentKind && e.AsIdent() == variable
	}))
	return found
}
