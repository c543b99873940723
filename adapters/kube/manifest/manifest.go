// Package manifest reads Kubernetes objects from files, folders and streams, as people save them.
//
// Input is YAML or JSON, in UTF-8 or UTF-16, with or without a byte-order mark, and with any line endings.
// It may hold several documents, empty ones, comments, anchors and merge keys, and JSON values one after
// another. A List, a typed list such as a PodList, and a bare array stand for their items, so whatever
// kubectl get prints with -o json or -o yaml can be read. Scalars mean what they mean to kubectl: an
// unquoted yes is true, and 0644 is octal.
//
// Aliases may add 16 MiB to all that one call reads, where each key and value that they repeat counts as its
// length and 32 bytes more. Input past that is refused with [ErrTooLarge], before it is expanded.
//
// Reading is all or nothing. If anything is wrong, no objects are returned, and the error joins an [*Error]
// for each document at fault. Errors quote names and keys, but no other values: those may be secret.
package manifest

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Manifest is an object, and where it was read.
type Manifest struct {
	// Object has an apiVersion, a kind and a name. Its whole numbers are int64.
	Object *unstructured.Unstructured
	Source Source
}

// Read reads a stream to its end. name stands for the stream in sources and errors.
func Read(name string, r io.Reader) ([]Manifest, error) { return read(name, r, new(aliasBudget)) }

func read(name string, r io.Reader, aliases *aliasBudget) ([]Manifest, error) {
	data, err := io.ReadAll(r)
	if err != nil {
		return nil, fileError(name, err)
	}
	return parse(name, data, aliases)
}

// ReadPaths reads files and folders with the default [Options].
func ReadPaths(paths ...string) ([]Manifest, error) { return Options{}.ReadPaths(paths...) }

// Options adjusts how paths are read.
type Options struct {
	// Recursive also reads the folders inside a folder. It does not follow links to folders.
	Recursive bool
	// Stdin, if set, is read for the path "-".
	Stdin io.Reader
}

// ReadPaths reads files and folders in the order given. Of a folder it reads, in order of name, the files
// that end in .yaml, .yml or .json and whose names do not start with a dot.
func (o Options) ReadPaths(paths ...string) ([]Manifest, error) {
	var c collector
	aliases := new(aliasBudget)
	for _, path := range paths {
		if path == "-" && o.Stdin != nil {
			c.add(read("stdin", o.Stdin, aliases))
		} else if info, err := os.Stat(path); err == nil && info.IsDir() {
			c.add(o.readFolder(path, aliases))
		} else {
			c.add(readFile(path, aliases))
		}
	}
	return c.result()
}

var extensions = []string{".json", ".yaml", ".yml"}

func (o Options) readFolder(folder string, aliases *aliasBudget) ([]Manifest, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, fileError(folder, err)
	}
	var c collector
	for _, entry := range entries {
		switch path := filepath.Join(folder, entry.Name()); {
		case strings.HasPrefix(entry.Name(), "."):
		case entry.IsDir():
			if o.Recursive {
				c.add(o.readFolder(path, aliases))
			}
		case slices.Contains(extensions, strings.ToLower(filepath.Ext(path))):
			c.add(readFile(path, aliases))
		}
	}
	return c.result()
}

func readFile(path string, aliases *aliasBudget) ([]Manifest, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fileError(path, err)
	}
	return parse(path, data, aliases)
}

func fileError(name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // The path is in the source already.
	}
	return &Error{Source: Source{File: name}, Err: err}
}

// collector gathers the results of several reads, so that all faults are reported at once.
type collector struct {
	manifests []Manifest
	faults    []error
}

func (c *collector) add(manifests []Manifest, err error) {
	c.manifests = append(c.manifests, manifests...)
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		c.faults = append(c.faults, joined.Unwrap()...)
	} else if err != nil {
		c.faults = append(c.faults, err)
	}
}

func (c *collector) result() ([]Manifest, error) {
	if len(c.faults) > 0 {
		return nil, errors.Join(c.faults...)
	}
	return c.manifests, nil
}
