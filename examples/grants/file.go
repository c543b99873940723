package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	maxFileSize = 1 << 20
	maxNameSize = 63 // the server cuts longer names short, so they would never match
)

// A file is the YAML file.
type file struct {
	Name      name                   `yaml:"name"` // owns what the file declares
	Roles     map[name]roleEntry     `yaml:"roles"`
	Databases map[name]databaseEntry `yaml:"databases"`
}

type roleEntry struct {
	attributes      `yaml:",inline"`
	ConnectionLimit *int32    `yaml:"connectionLimit"`
	Password        yaml.Node `yaml:"password"` // a node, so that no error quotes it
	PasswordEnv     yaml.Node `yaml:"passwordEnv"`
	MemberOf        []name    `yaml:"memberOf"`
	Formerly        name      `yaml:"formerly"`
	External        bool      `yaml:"external"`
}

// A schemaEntry is also what a database has in common with a schema.
type schemaEntry struct {
	Owner    name              `yaml:"owner"`
	Grants   map[name][]string `yaml:"grants"`
	Formerly name              `yaml:"formerly"`
}

type databaseEntry struct {
	schemaEntry `yaml:",inline"`
	Schemas     map[name]schemaEntry `yaml:"schemas"`
}

// A name is that of a role, a database or a schema. It is never folded to lower case.
type name string

func (n *name) UnmarshalYAML(node *yaml.Node) error {
	if err := node.Decode((*string)(n)); err != nil {
		return err
	}
	if *n == "" || len(*n) > maxNameSize || strings.ContainsRune(string(*n), 0) {
		return fmt.Errorf("line %d: %q cannot be a name, which has 1 to %d bytes and no NUL", node.Line, *n, maxNameSize)
	}
	return nil
}

// readDeclaration returns what a file declares.
func readDeclaration(path string) (*declaration, error) {
	in, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(in, maxFileSize+1))
	if err = errors.Join(err, in.Close()); err != nil {
		return nil, err
	}
	d, err := parseDeclaration(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return d, nil
}

func parseDeclaration(data []byte) (*declaration, error) {
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("the file has more than %d bytes", maxFileSize)
	}
	if err := checkNothingIsDropped(data); err != nil {
		return nil, err
	}
	var f file
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	if err := decoder.Decode(&f); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return declare(&f)
}

// checkNothingIsDropped refuses what decoding would leave out in silence, as that would then be pruned.
func checkNothingIsDropped(data []byte) error {
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	for first := true; ; first = false {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case !first && !isNull(document.Content[0]):
			return fmt.Errorf("line %d: the file must be one YAML document", document.Line)
		}
		if null := firstNullName(&document); null != nil {
			return fmt.Errorf("line %d: YAML reads %q as nothing; if it is a name, put it in quotes", null.Line, null.Value)
		}
	}
}

func firstNullName(node *yaml.Node) *yaml.Node {
	for i, child := range node.Content {
		if isNull(child) && (node.Kind == yaml.SequenceNode || node.Kind == yaml.MappingNode && i%2 == 0) {
			return child
		}
		if null := firstNullName(child); null != nil {
			return null
		}
	}
	return nil
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }
