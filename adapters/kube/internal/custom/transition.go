package custom

import (
	"slices"
	"strings"

	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/parser"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/reconplan/reconplan/adapters/kube/internal/rule"
)

var (
	orderings  = []string{operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals, "isLessThan", "isGreaterThan"}
	equalities = []string{operators.Equals, operators.NotEquals, "equivalent"}
)

// effectOfBreaking tells what it takes to make a change that a transition rule, one that reads oldSelf, refuses.
// A rule that asks for sameness makes a field immutable. Any other ("may only grow", "append only", "no way back")
// guards something that recreating would destroy. For a rule that is no transition rule it returns rule.None.
func effectOfBreaking(r apiextensionsv1.ValidationRule) rule.Effect {
	expr := parse(r.Rule)
	if expr == nil || !reads(expr, "oldSelf") {
		return rule.None
	}
	// The author's word covers sameness that is spelled in some other way, such as item by item.
	sameness, order := strings.Contains(strings.ToLower(r.Message), "immutable"), false
	ast.PreOrderVisit(expr, ast.NewExprVisitor(func(e ast.Expr) {
		if e.Kind() != ast.CallKind || !reads(e, "oldSelf") {
			return
		}
		function, relates := e.AsCall().FunctionName(), reads(e, "self")
		order = order || relates && slices.Contains(orderings, function)
		sameness = sameness || relates && slices.Contains(equalities, function)
	}))
	if !order && (sameness || onlyAsksPresence(expr)) {
		return rule.Replace
	}
	return rule.Forbidden
}

// onlyAsksPresence knows "!has(oldSelf.x) || has(self.x)", which stops an immutable field from being removed.
func onlyAsksPresence(e ast.Expr) bool {
	if e.Kind() != ast.CallKind {
		return e.Kind() == ast.LiteralKind
	}
	switch call := e.AsCall(); call.FunctionName() {
	case operators.Has, "hasValue":
		return true
	case operators.LogicalNot, operators.LogicalAnd, operators.LogicalOr, operators.Conditional:
		return !slices.ContainsFunc(call.Args(), func(arg ast.Expr) bool { return !onlyAsksPresence(arg) })
	}
	return false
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
