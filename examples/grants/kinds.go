package main

import (
	"strconv"
	"strings"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/plan"
)

const (
	roleKind          = "role"           // role/ROLE
	membershipKind    = "membership"     // membership/GROUP/ROLE
	databaseKind      = "database"       // database/DATABASE
	schemaKind        = "schema"         // schema/DATABASE/SCHEMA
	databaseGrantKind = "database-grant" // database-grant/DATABASE/ROLE
	schemaGrantKind   = "schema-grant"   // schema-grant/DATABASE/SCHEMA.ROLE

	// objectsKind stands for the tables and the like that a role owns or may use. They are only ever observed.
	objectsKind = "objects" // objects/DATABASE/ROLE

	// public is the name of no role but of all, and that of the schema with which a database starts.
	public name = "public"
)

// newPlanner takes the key for digests of passwords, as every role can read the comments that hold them.
func newPlanner(key []byte) (*plan.Planner, error) {
	exact := diff.Exact("**")
	return plan.New(
		plan.Kind{Name: roleKind, Rules: []diff.Rule{exact, diff.WriteOnly("password")}, DigestKey: key, Stamps: true, SyncDelete: true},
		plan.Kind{Name: databaseKind, Rules: []diff.Rule{exact}, HoldsData: true, Stamps: true, SyncDelete: true},
		plan.Kind{Name: schemaKind, Rules: []diff.Rule{exact}, HoldsData: true, Stamps: true, SyncDelete: true},
		// Memberships and grants have no comment. Taking one away must not wait for other work that is held.
		plan.Kind{Rules: []diff.Rule{exact}, Record: plan.NoRecord, PruneEagerly: true, SyncDelete: true},
	)
}

type attributes struct {
	Login       bool `json:"login" yaml:"login"`
	Superuser   bool `json:"superuser" yaml:"superuser"`
	CreateDB    bool `json:"createdb" yaml:"createdb"`
	CreateRole  bool `json:"createrole" yaml:"createrole"`
	Replication bool `json:"replication" yaml:"replication"`
	BypassRLS   bool `json:"bypassrls" yaml:"bypassrls"`
}

type role struct {
	attributes
	ConnectionLimit int32  `json:"connectionLimit"`
	Password        string `json:"password,omitempty"`
}

type membership struct {
	Admin   bool `json:"admin"`
	Inherit bool `json:"inherit"`
	Set     bool `json:"set"`
}

// A container is a database or a schema. It may come with privileges for all roles, so those are a part of it.
type container struct {
	Owner  name       `json:"owner"`
	Public privileges `json:"public"`
}

type grant struct {
	Privileges privileges `json:"privileges"`
}

// privileges are sorted, in lower case, and joined by commas: "connect, create".
type privileges string

// A place names the objects that a resource is about.
type place struct{ database, schema, role, group name }

func roleKey(n name) desired.Key { return desired.Key{Kind: roleKind, Name: string(n)} }

func (p place) key() desired.Key {
	key := func(kind string, scope, n name) desired.Key {
		return desired.Key{Kind: kind, Scope: string(scope), Name: string(n)}
	}
	switch {
	case p.group != "":
		return key(membershipKind, p.group, p.role)
	case p.database == "":
		return roleKey(p.role)
	case p.schema == "" && p.role == "":
		return key(databaseKind, "", p.database)
	case p.schema == "":
		return key(databaseGrantKind, p.database, p.role)
	case p.role == "":
		return key(schemaKind, p.database, p.schema)
	case strings.ContainsAny(string(p.schema), `."`): // a.b with c is not a with b.c
		p.schema = name(strconv.Quote(string(p.schema)))
	}
	return key(schemaGrantKind, p.database, p.schema+"."+p.role)
}

func (p place) withRole(n name) place {
	p.role = n
	return p
}

// claims has a membership go before its reverse is granted, as the server refuses a circle.
func (p place) claims() []string {
	return []string{"membership of " + strconv.Quote(string(min(p.role, p.group))) + " and " + strconv.Quote(string(max(p.role, p.group)))}
}
