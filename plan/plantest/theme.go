package plantest

import "slices"

// A theme narrows a search to crashes, old inputs and a few other mishaps, and
// to one order of each plan. Its states then reach further than those of every move.
type theme struct {
	kinds     []moveKind
	oldWorlds bool
}

// themes returns those of the searches that follow one which ran out of states.
func (g *program) themes() []*theme {
	themes := []*theme{{kinds: []moveKind{failOutright, loseReply, editBehind, deleteBehind, hurryTime}, oldWorlds: true}}
	if g.Mishaps && !g.isFixed() {
		themes = append(themes, &theme{kinds: []moveKind{hurryInput, changeBack}}, &theme{kinds: []moveKind{deleteOwner, replaceOwner}})
	}
	return themes
}

// excludes reports whether a move is outside a theme. The nil theme has every move.
func (t *theme) excludes(m move) bool {
	switch {
	case t == nil, m.kind == crash:
		return false
	case m.kind == readOld:
		return m.moment != 0 && !t.oldWorlds
	}
	return !slices.Contains(t.kinds, m.kind)
}
