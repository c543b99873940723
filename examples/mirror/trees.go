package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

var errOverlap = errors.New("neither tree may contain the other")

// trees are the two sides of a mirror. All access goes through an os.Root, so no
// link leads out of them, even one that appears after planning.
type trees struct {
	src, dst         *os.Root // dst is nil until it exists
	srcPath, dstPath string
}

func openTrees(src, dst string) (_ *trees, err error) {
	if src, err = resolve(src); err != nil {
		return nil, fmt.Errorf("SRC: %w", err)
	}
	if dst, err = resolve(dst); err != nil {
		return nil, fmt.Errorf("DST: %w", err)
	}
	if contains(src, dst) || contains(dst, src) {
		return nil, fmt.Errorf("%s and %s: %w", src, dst, errOverlap)
	}
	t := &trees{srcPath: src, dstPath: dst}
	if t.src, err = openFolder(src); err != nil {
		return nil, fmt.Errorf("SRC: %w", err)
	}
	if t.dst, err = openFolder(dst); err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.close()
		return nil, fmt.Errorf("DST: %w", err)
	}
	return t, nil
}

// openFolder looks before it opens, which would block on a pipe.
func openFolder(path string) (*os.Root, error) {
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder", path)
	}
	return os.OpenRoot(path)
}

// haveMoved reports whether a path now leads to another folder than the one that is open, or to none.
func (t *trees) haveMoved() bool { return !isAt(t.src, t.srcPath) || !isAt(t.dst, t.dstPath) }

func isAt(root *os.Root, path string) bool {
	there, err := os.Stat(path)
	if root == nil || err != nil {
		return root == nil && err != nil
	}
	open, err := root.Stat(".")
	return err == nil && os.SameFile(open, there)
}

func (t *trees) close() {
	_ = t.src.Close() // nothing is written through a folder's descriptor
	if t.dst != nil {
		_ = t.dst.Close()
	}
}

// resolve returns an absolute path without links, whose last parts may be missing.
func resolve(path string) (string, error) {
	const separator = string(filepath.Separator)
	if path == "" {
		return "", errors.New("the path is empty")
	}
	if !filepath.IsAbs(path) {
		wd, err := os.Getwd()
		if err != nil {
			return "", err
		}
		path = wd + separator + path // filepath.Abs would cancel "link/.."
	}
	resolved, err := filepath.EvalSymlinks(path)
	if _, named := errors.AsType[*fs.PathError](err); err != nil && !named {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	parent, name := filepath.Split(strings.TrimRight(path, separator))
	if !errors.Is(err, fs.ErrNotExist) || name == "" {
		return resolved, err
	}
	if parent, err = resolve(parent); err != nil {
		return "", err
	}
	path = filepath.Join(parent, name)
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return path, nil
	}
	if resolved, err = filepath.EvalSymlinks(path); err != nil {
		return "", fmt.Errorf("%s is a broken link: %w", path, err)
	}
	return resolved, nil
}

// contains compares files and not names, of which one folder can have several.
func contains(outer, inner string) bool {
	want, err := os.Stat(outer)
	if err != nil {
		return false
	}
	for ; ; inner = filepath.Dir(inner) {
		if info, err := os.Stat(inner); err == nil && os.SameFile(want, info) {
			return true
		}
		if inner == filepath.Dir(inner) {
			return false
		}
	}
}
