package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/reconplan/reconplan/desired"
)

// A declaration is what a file asks for.
type declaration struct {
	owner string
	spec  *desired.Spec
	// renamed leads from each former key to the present name. The scope of a schema is its database's present name.
	renamed map[desired.Key]name
}

// A declarer turns a file into resources, and gathers all its faults.
type declarer struct {
	*file
	resources []desired.Resource
	renamed   map[desired.Key]name
	faults    []error
}

func declare(f *file) (*declaration, error) {
	d := declarer{file: f, renamed: map[desired.Key]name{}}
	if f.Name == "" {
		return nil, errors.New("the file needs a name, as in `name: shop`, to tell its objects from those of other files")
	}
	for _, n := range slices.Sorted(maps.Keys(f.Roles)) {
		d.role(n, f.Roles[n])
	}
	for _, n := range slices.Sorted(maps.Keys(f.Databases)) {
		database := f.Databases[n]
		d.container(place{database: n}, database.schemaEntry)
		for _, s := range slices.Sorted(maps.Keys(database.Schemas)) {
			schema := database.Schemas[s]
			schema.Owner = cmp.Or(schema.Owner, database.Owner)
			d.container(place{database: n, schema: s}, schema)
		}
	}
	if d.faults != nil {
		return nil, errors.Join(d.faults...)
	}
	spec, err := desired.New(d.resources...)
	return &declaration{string(f.Name), spec, d.renamed}, err
}

func (d *declarer) fault(at place, format string, args ...any) {
	d.faults = append(d.faults, fmt.Errorf("%v: %s", at.key(), fmt.Sprintf(format, args...)))
}

func (d *declarer) add(at place, formerly name, r desired.Resource) {
	r.Key, r.Data = at.key(), at
	if formerly != "" {
		former := r.Key
		former.Name = string(formerly)
		r.Formerly, d.renamed[former] = []desired.Key{former}, name(r.Key.Name)
	}
	d.resources = append(d.resources, r)
}

func (d *declarer) needRole(at place, n name) desired.Need {
	if _, ok := d.Roles[n]; !ok {
		d.fault(at, "%q is not among the roles; if it is managed elsewhere, list it with `external: true`", n)
	}
	return desired.Need{On: roleKey(n)}
}

func (d *declarer) role(n name, e roleEntry) {
	at := place{role: n}
	switch {
	case n == public || n == "none" || strings.HasPrefix(string(n), "pg_") && !e.External:
		d.fault(at, "the name is reserved; list a predefined role with `external: true`")
	case e.External && !reflect.DeepEqual(e, roleEntry{External: true}):
		d.fault(at, "an external role is never changed, so it takes no other field")
	case e.External:
		d.add(at, "", desired.Resource{Mode: desired.External})
		return
	}
	value := role{attributes: e.attributes, ConnectionLimit: *cmp.Or(e.ConnectionLimit, new(int32(-1))), Password: d.password(at, e)}
	if value.ConnectionLimit < -1 {
		d.fault(at, "connectionLimit must be -1, for no limit, or more")
	}
	d.add(at, e.Formerly, desired.Resource{Value: value})
	for _, group := range slices.Compact(slices.Sorted(slices.Values(e.MemberOf))) {
		if group == n {
			d.fault(at, "a role cannot be a member of itself")
		}
		in := place{role: n, group: group}
		d.add(in, "", desired.Resource{
			Value: membership{Inherit: true, Set: true}, Needs: []desired.Need{{On: at.key()}, d.needRole(at, group)}, Claims: in.claims(),
		})
	}
}

func (d *declarer) password(at place, e roleEntry) (password string) {
	var variable string
	switch {
	case e.Password.IsZero() && e.PasswordEnv.IsZero():
	case e.PasswordEnv.IsZero():
		if e.Password.Decode(&password) != nil || password == "" {
			d.fault(at, "line %d: the password must be text, and not empty; put it in quotes", e.Password.Line)
		}
	case !e.Password.IsZero():
		d.fault(at, "give password or passwordEnv, not both")
	case e.PasswordEnv.Decode(&variable) != nil || os.Getenv(variable) == "":
		d.fault(at, "line %d: passwordEnv must name a variable that is set, and not empty", e.PasswordEnv.Line)
	default:
		password = os.Getenv(variable)
	}
	return password
}

// container declares a database or a schema, and the grants on it.
func (d *declarer) container(at place, e schemaEntry) {
	if e.Owner == "" {
		d.fault(at, "it needs an owner")
		return
	}
	needs := []desired.Need{d.needRole(at, e.Owner)}
	if at.schema != "" {
		needs = append(needs, desired.Need{On: place{database: at.database}.key()})
	}
	if strings.HasPrefix(string(at.schema), "pg_") {
		d.fault(at, "names that start with pg_ are reserved")
	}
	d.add(at, e.Formerly, desired.Resource{Value: container{e.Owner, d.privileges(at, e.Grants[public])}, Needs: needs})
	for _, grantee := range slices.Sorted(maps.Keys(e.Grants)) {
		switch grantee {
		case public:
		case e.Owner:
			d.fault(at, "%q is the owner and has all privileges, so take it out of the grants", grantee)
		default:
			need := d.needRole(at, grantee)
			if granted := d.privileges(at, e.Grants[grantee]); granted != "" {
				d.add(at.withRole(grantee), "", desired.Resource{Value: grant{granted}, Needs: []desired.Need{{On: at.key()}, need}})
			}
		}
	}
}

// privileges lets only known words through, as SQL has no way to quote them.
func (d *declarer) privileges(at place, words []string) privileges {
	known := []string{"connect", "create", "temporary"}
	if at.schema != "" {
		known = []string{"create", "usage"}
	}
	var granted []string
	for _, word := range words {
		switch lower := strings.ToLower(word); {
		case lower == "all":
			granted = append(granted, known...)
		case slices.Contains(known, lower):
			granted = append(granted, lower)
		default:
			d.fault(at, "%q is no privilege here; there are %s and all", word, strings.Join(known, ", "))
		}
	}
	slices.Sort(granted)
	return privileges(strings.Join(slices.Compact(granted), ", "))
}
