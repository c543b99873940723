package diff

import "slices"

// Field returns the path that a pattern names, with the key "*" for every item
// of a list, and what a change there costs: None if it is never compared.
func (internals) Field(r *Rules, source string) (Path, Impact, error) {
	p, err := parsePattern(source)
	if err != nil {
		return nil, None, err
	}
	path, n := make(Path, len(p)), r.top()
	for i, seg := range p {
		switch seg.kind {
		case namedMember:
			path[i], n = Step{Name: seg.name}, n.member(seg.name)
		case anyItem:
			path[i], n = Step{Item: true, Key: "*"}, n.items()
		default:
			return nil, None, &PatternError{Pattern: source, Reason: "name the field; the only wildcard here is [*]"}
		}
	}
	if n.has(skipped) {
		return path, None, nil
	}
	return path, n.cost(), nil
}

// Overlap reports whether one path lies at or beneath the other, taking all the items of a list for one.
func (internals) Overlap(a, b Path) bool {
	n := min(len(a), len(b))
	return slices.EqualFunc(a[:n], b[:n], func(x, y Step) bool { return x.Item == y.Item && (x.Item || x.Name == y.Name) })
}

// HasSensitive reports whether a rule hides any part of v. If v cannot be read, it may.
func (internals) HasSensitive(r *Rules, v any) bool {
	paths, err := r.pathsWith(sensitive, v)
	return len(paths) > 0 || err != nil
}
