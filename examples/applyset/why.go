package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/reconplan/reconplan/desired"
)

func (c *command) why(ctx context.Context) error {
	d, err := c.decide(ctx)
	if err != nil {
		return err
	}
	var known []desired.Key
	for r := range d.set.spec.All() {
		known = append(known, r.Key)
	}
	for in := range d.snapshot.All() {
		known = append(known, in.Key)
	}
	if !slices.Contains(known, c.question) {
		return unknownKey(c.question, known)
	}
	_, err = io.WriteString(c.stdout, d.plan.Why(c.question).String())
	return err
}

// unknownKey offers the keys with the same name, as a kind's group and the namespace are easily left out.
func unknownKey(key desired.Key, known []desired.Key) error {
	var alike []string
	for _, other := range known {
		if other.Name == key.Name {
			alike = append(alike, other.String())
		}
	}
	if slices.Sort(alike); len(alike) > 0 {
		return fmt.Errorf("%v is not in the set; try %s", key, strings.Join(slices.Compact(alike), " or "))
	}
	return fmt.Errorf("%v is not in the set; an object that has left the manifests is looked for only with --prune", key)
}
