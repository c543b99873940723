package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
)

// A survey turns the server's rows into a snapshot. Two rules shape it.
//
// Grants, memberships and schemas are parts of a database, a schema or a role, and are dropped with it. They are
// listed only while the file declares that whole. So a database that waits for approval keeps its grants: they are
// only its links to the roles that they name.
//
// Parts go by the names that the file uses. So a database that is about to be renamed keeps its schemas.
type survey struct {
	*declaration
	adopt []desired.Key

	roles      map[oid]standing
	instances  []observe.Instance
	unobserved []desired.Key
}

// A standing is what a role, a database or a schema is to the file.
type standing struct {
	name     name // the file's, if it is to be renamed
	declared bool
	managed  bool // it is declared, and is ours or being adopted
	disputed bool // it has a former name, and another has the present one
}

// An address finds an instance's objects again, whatever they are called by then.
type address struct{ database, schema, role, group oid }

// snapshot calls schemasOf for the databases that the file declares. If that fails it goes on, and returns a warning.
func (d *declaration) snapshot(c catalog, adopt []desired.Key, schemasOf func(name) ([]containerRow, error)) (_ *observe.Snapshot, warning, err error) {
	v := survey{declaration: d, adopt: adopt, roles: map[oid]standing{}}
	v.addRoles(c)
	names := namesOf(c.databases)
	for _, row := range c.databases {
		database := v.standing(place{database: row.Name}.key(), row.object, names)
		at, by := place{database: database.name}, address{database: row.OID}
		links := v.addGrants(at, by, row, database.managed)
		for _, use := range c.usages {
			switch user := v.roles[use.Role].name; {
			case use.Database != row.OID:
			case !database.declared:
				links = append(links, observe.Link{On: roleKey(user)})
			case !use.OnlySchemas:
				key := desired.Key{Kind: objectsKind, Scope: string(at.database), Name: string(user)}
				v.instances = append(v.instances, observe.Instance{Key: key, Links: []observe.Link{{On: roleKey(user)}}})
			}
		}
		v.add(place{database: row.Name}, by, row.object, v.container(row), links)
		if !database.declared {
			continue
		}
		schemas, err := schemasOf(row.Name)
		if err != nil {
			warning = errors.Join(warning, fmt.Errorf("cannot look into %v: %w", at.key(), err))
			v.unobserved = append(v.unobserved, desired.Key{Kind: schemaKind, Scope: string(at.database)}, desired.Key{Kind: schemaGrantKind, Scope: string(at.database)})
		}
		v.addSchemas(database, row.OID, schemas)
	}
	snapshot, err := observe.New(v.instances...)
	if err != nil {
		return nil, warning, err
	}
	return snapshot.WithUnobserved(v.unobserved...), warning, nil
}

func (o object) name() name { return o.Name }

func namesOf[Row interface{ name() name }](rows []Row) map[name]bool {
	names := map[name]bool{}
	for _, row := range rows {
		names[row.name()] = true
	}
	return names
}

func (v *survey) standing(key desired.Key, o object, siblings map[name]bool) (s standing) {
	if present, ok := v.renamed[key]; ok {
		if s.disputed = siblings[present]; !s.disputed {
			key.Name = string(present)
		}
	}
	r, declared := v.spec.Get(key)
	var record observe.Record
	_, text := splitComment(o.Comment)
	ours := record.Parse(text) == nil && record.Owner == v.owner || text == "" && slices.Contains(v.adopt, key)
	s.name, s.declared, s.managed = name(key.Name), declared, declared && ours && r.Mode == desired.Managed
	return s
}

// add lists a role, a database or a schema, under the name that it has.
func (v *survey) add(at place, by address, o object, value any, links []observe.Link) {
	_, record := splitComment(o.Comment)
	v.instances = append(v.instances, observe.Instance{
		Key: at.key(), ID: by.id(at.key().Kind), Value: value, Record: record, Links: links, Data: by,
	})
}

func (a address) id(kind string) string {
	return fmt.Sprintf("%s:%d:%d", kind, a.database, cmp.Or(a.schema, a.role))
}

// addPart lists a grant or a membership. It has no record, and is ours because its whole is.
func (v *survey) addPart(at place, by address, value any, links ...observe.Link) {
	in := observe.Instance{
		Key: at.key(), Value: value, Owner: v.owner, Links: links, Data: by,
		Fenced: v.roles[by.role].disputed || v.roles[by.group].disputed,
	}
	if at.group != "" {
		in.Claims = at.claims()
	}
	v.instances = append(v.instances, in)
}

func (v *survey) addRoles(c catalog) {
	names := namesOf(c.roles)
	for _, row := range c.roles {
		v.roles[row.OID] = v.standing(roleKey(row.Name), row.object, names)
	}
	links := map[oid][]observe.Link{}
	for _, row := range c.memberships {
		member, group := v.roles[row.Member], v.roles[row.Group]
		if link := (observe.Link{On: roleKey(group.name)}); member.managed {
			at, by := place{role: member.name, group: group.name}, address{role: row.Member, group: row.Group}
			v.addPart(at, by, row.membership, link, observe.Link{On: roleKey(member.name)})
		} else {
			links[row.Member] = append(links[row.Member], link)
		}
	}
	for _, row := range c.roles {
		value := role{attributes: row.attributes, ConnectionLimit: row.ConnectionLimit}
		v.add(place{role: row.Name}, address{role: row.OID}, row.object, value, links[row.OID])
	}
}

func (v *survey) addSchemas(database standing, id oid, rows []containerRow) {
	names := namesOf(rows)
	for _, row := range rows {
		live := place{database: database.name, schema: row.Name}
		schema := v.standing(live.key(), row.object, names)
		if database.managed && schema.declared && schema.name == public && row.isAsInstalled() {
			continue // it came with the database, and a create takes it over
		}
		by := address{database: id, schema: row.OID}
		links := v.addGrants(place{database: database.name, schema: schema.name}, by, row, database.managed && schema.managed)
		v.add(live, by, row.object, v.container(row), append(links, observe.Link{On: place{database: database.name}.key()}))
	}
}

// isAsInstalled reports whether this is the schema public, with no record and no owner or grantee of its own.
func (row containerRow) isAsInstalled() bool {
	const databaseOwner = 6171 // the fixed oid of pg_database_owner
	_, record := splitComment(row.Comment)
	return row.Name == public && record == "" && row.Owner == databaseOwner && maps.Equal(row.Grants, map[oid]privileges{0: "usage"})
}

func (v *survey) container(row containerRow) container {
	return container{Owner: v.roles[row.Owner].name, Public: row.Grants[0]}
}

// addGrants lists the grants on a database or a schema, if that is managed. It returns the links that remain to it.
func (v *survey) addGrants(at place, by address, row containerRow, managed bool) []observe.Link {
	r, _ := v.spec.Get(at.key())
	wanted, _ := r.Value.(container)
	var links []observe.Link
	for _, id := range append(slices.Sorted(maps.Keys(row.Grants)), row.Owner) {
		grantee, known := v.roles[id] // all roles are none, and one may be newer than the catalog
		switch link := (observe.Link{On: roleKey(grantee.name)}); {
		case !known:
		case !managed || id == row.Owner:
			links = append(links, link)
		case grantee.name != wanted.Owner: // a new owner's grant merges with the owner's privileges, and must not be revoked
			by.role = id
			v.addPart(at.withRole(grantee.name), by, grant{row.Grants[id]}, link, observe.Link{On: at.key()})
		}
	}
	return links
}
