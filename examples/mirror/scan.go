package main

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"syscall"
)

// An entry is the value of a path: all that must be equal in both trees.
type entry struct {
	Type   entryType `json:"type"`
	Mode   mode      `json:"mode"`
	SHA256 string    `json:"sha256,omitempty"`
	Target string    `json:"target,omitempty"`
}

type entryType string

const (
	folder  entryType = "folder"
	file    entryType = "file"
	link    entryType = "link"
	special entryType = "special"
)

// A mode is what chmod sets.
type mode fs.FileMode

func modeOf(info fs.FileInfo) mode {
	return mode(info.Mode() & (fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky))
}

// MarshalText has plans show a mode as "-rw-r--r--", and not as 420.
func (m mode) MarshalText() ([]byte, error) { //nolint:unparam // encoding.TextMarshaler has the error.
	return []byte(fs.FileMode(m).String()), nil
}

// A listing is what a scan found, by slash-separated path. The root is ".".
type listing struct {
	entries    map[string]entry
	unreadable map[string]error // these are in entries too, as far as they are known
}

// scan lists a tree, which may be nil. It reads the files that matter.
func scan(root *os.Root, matters func(name string) bool) listing {
	l := listing{map[string]entry{}, map[string]error{}}
	var visit func(name string)
	visit = func(name string) {
		e, err := describe(root, name)
		var children []string
		if e.Type == folder {
			children, err = list(root, name)
		} else if e.Type == file && matters(name) {
			e.SHA256, err = checksum(root, name)
		}
		if l.entries[name] = e; err != nil {
			l.unreadable[name] = err
			return
		}
		for _, child := range children {
			visit(path.Join(name, child))
		}
	}
	if root != nil {
		visit(".")
	}
	return l
}

func describe(root *os.Root, name string) (entry, error) {
	info, err := root.Lstat(name)
	switch {
	case err != nil:
		return entry{}, err
	case info.IsDir():
		return entry{Type: folder, Mode: modeOf(info)}, nil
	case info.Mode().IsRegular():
		return entry{Type: file, Mode: modeOf(info)}, nil
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := root.Readlink(name)
		return entry{Type: link, Target: target}, err
	}
	return entry{Type: special}, nil
}

// list does without io/fs, which refuses names that are not UTF-8.
func list(root *os.Root, name string) ([]string, error) {
	dir, err := root.Open(name)
	if err != nil {
		return nil, err
	}
	names, err := dir.Readdirnames(0)
	return names, errors.Join(err, dir.Close())
}

func checksum(root *os.Root, name string) (string, error) {
	h := sha256.New()
	err := copyFile(h, root, name)
	return hex.EncodeToString(h.Sum(nil)), err
}

// copyFile streams a file to w. It neither waits for nor reads a pipe or a device
// that has taken the file's place.
func copyFile(w io.Writer, root *os.Root, name string) (err error) {
	f, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is no longer a file", name)
	}
	_, err = io.Copy(w, f)
	return err
}
