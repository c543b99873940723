package desired

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/internal/sealed"
)

// linkTakes notes the outputs that resource i takes, for each of its members.
func (c *checker) linkTakes(i int32) {
	r := &c.Resources[i]
	if c.Members[i] == nil {
		c.addTakes(catalog.Replica{Resource: i, Member: -1}, r.Value, r.Needs, c.Needs.Of(i))
	}
	for place, m := range c.Members[i] {
		declared, template := &r.Replicas.Members[m.Index], r.Value
		if declared.Value != nil {
			template = declared.Value
		}
		c.addTakes(catalog.Replica{Resource: i, Member: int32(place)}, template, slices.Concat(r.Needs, declared.Needs), m.Needs)
	}
}

func (c *checker) addTakes(replica catalog.Replica, template any, declared []Need, merged []catalog.Need) {
	r := &c.Resources[replica.Resource]
	for _, need := range declared {
		to := c.Index.Find(need.On.plain())
		place, found := slices.BinarySearchFunc(merged, to, func(n catalog.Need, to int32) int { return cmp.Compare(n.To, to) })
		if need.Input == nil {
			continue
		}
		t := *sealed.Open(need.Input)
		if t.Sensitive {
			if c.Secrets == nil {
				c.Secrets = map[catalog.Replica][]string{}
			}
			c.Secrets[replica] = append(c.Secrets[replica], t.Pattern)
		}
		if !found {
			continue
		}
		if flaw := takeFlaw(&t, template, r, &c.Resources[to]); flaw != "" {
			c.fail(r, ErrInvalidField, fmt.Sprintf("it cannot take the output %q of %v: %s", t.Output, need.On, flaw), need.On)
			continue
		}
		if t.Need = merged[place]; c.Takes == nil {
			c.Takes = map[catalog.Replica][]catalog.Take{}
		}
		c.Takes[replica] = append(c.Takes[replica], t)
	}
	slices.SortStableFunc(c.Takes[replica], func(x, y catalog.Take) int { // as the order of needs means nothing
		return cmp.Or(cmp.Compare(x.To, y.To), cmp.Compare(x.Pattern, y.Pattern), cmp.Compare(x.Output, y.Output))
	})
}

func takeFlaw(t *catalog.Take, template any, user, provider *Resource) string {
	switch has := reflect.TypeOf(template); {
	case t.Fill == nil || t.Output == "":
		return "call Take, with a function and an output that has a name"
	case user.Mode == External:
		return "an external resource is never written"
	case provider.Mode == Task:
		return "a task has no instance, and so no outputs"
	case provider.Replicas != nil:
		return "each replica of a set has outputs of its own"
	case has == reflect.PointerTo(t.Type) && reflect.ValueOf(template).IsNil():
		return "its value is a nil pointer"
	case has != t.Type && has != reflect.PointerTo(t.Type):
		return fmt.Sprintf("its value is a %T, and the function fills a %v", template, t.Type)
	}
	return ""
}
