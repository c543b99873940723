//go:build linux

package main

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/plan"
)

// A tree maps paths to "/" for a folder, "->target", "|" for a pipe, or a file's text.
type tree map[string]string

type modes map[string]fs.FileMode

// enter moves to a new directory, as a user whom permissions bind, and fills it.
func enter(t *testing.T, files tree, perms modes) {
	t.Helper()
	t.Chdir(os.TempDir())
	if os.Geteuid() == 0 {
		const nobody = 65534
		require.NoError(t, syscall.Seteuid(nobody))
		t.Cleanup(func() { require.NoError(t, syscall.Seteuid(0)) })
	}
	dir := t.TempDir()
	t.Chdir(dir)
	t.Cleanup(func() { unlock(t, dir) })
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
		switch target, isLink := strings.CutPrefix(content, "->"); {
		case content == "/":
			require.NoError(t, os.MkdirAll(name, 0o755))
		case content == "|":
			require.NoError(t, syscall.Mkfifo(name, 0o644))
		case isLink:
			require.NoError(t, os.Symlink(target, name))
		default:
			require.NoError(t, os.WriteFile(name, []byte(content), 0o644))
		}
	}
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(perms))) {
		require.NoError(t, os.Chmod(name, perms[name]))
	}
}

func unlock(t *testing.T, dir string) {
	t.Helper()
	require.NoError(t, filepath.WalkDir(dir, func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.Type() == fs.ModeSymlink {
			return err
		}
		return os.Chmod(name, 0o700)
	}))
}

func read(t *testing.T, dir string) (tree, modes) {
	t.Helper()
	files, perms := tree{}, modes{}
	require.NoError(t, filepath.Walk(dir, func(name string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		content := []byte("|")
		switch info.Mode().Type() {
		case fs.ModeDir:
			content = []byte("/")
		case fs.ModeSymlink:
			var target string
			target, err = os.Readlink(name)
			content = []byte("->" + target)
		case 0:
			content, err = os.ReadFile(name)
		}
		name = strings.TrimPrefix(name, dir+"/")
		if name == dir {
			perms["."] = info.Mode()
		} else {
			files[name], perms[name] = string(content), info.Mode()
		}
		return err
	}))
	return files, perms
}

func assertHolds(t *testing.T, dir string, files tree, perms modes) {
	t.Helper()
	gotFiles, gotPerms := read(t, dir)
	assert.Equal(t, files, gotFiles, dir)
	if perms != nil {
		assert.Equal(t, perms, gotPerms, dir)
	}
}

func command(args ...string) (status int, stdout, stderr string) {
	var out, errs strings.Builder
	status = run(args, &out, &errs)
	return status, out.String(), errs.String()
}

func planned(t *testing.T) (*trees, *plan.Plan) {
	t.Helper()
	both, err := openTrees("src", "dst")
	require.NoError(t, err)
	t.Cleanup(both.close)
	p, _, err := both.plan()
	require.NoError(t, err)
	return both, p
}

func TestMakesTreesEqual(t *testing.T) {
	long := strings.Repeat("n", 255)
	for name, tc := range map[string]struct {
		files     tree
		perms     modes
		hardLinks map[string]string
	}{
		"missing DST":           {files: tree{"src/a/b": "x", "src/empty": "/", "src/zero": ""}},
		"empty SRC":             {files: tree{"src": "/", "dst/a/b/c": "x", "dst/d": "y"}},
		"same size":             {files: tree{"src/a": "new", "dst/a": "old"}},
		"file becomes a folder": {files: tree{"src/a/b/c": "x", "dst/a": "y"}},
		"folder becomes a file": {files: tree{"src/a": "y", "dst/a/b/c": "x"}},
		"links": {files: tree{
			"src/dangling": "->nowhere", "src/loop": "->loop", "src/up": "->..", "src/absolute": "->/",
			"src/moved": "->a", "dst/moved": "->../out/f", "dst/loop2": "->loop2", "dst/away": "->../out",
		}},
		"link out of DST for a folder": {files: tree{"src/a/f": "new", "dst/a": "->../out"}},
		"link out of DST for a file":   {files: tree{"src/a": "new", "dst/a": "->../out/f"}},
		"link within DST for a folder": {files: tree{"src/a/f": "a", "src/b/f": "b", "dst/a": "->b", "dst/b/f": "b"}},
		"pipes in DST":                 {files: tree{"src/a": "x", "dst/a": "|", "dst/b": "|"}},
		"odd names": {files: tree{
			"src/new\nline": "1", "src/\x1b[2J": "2", "src/\xff/\xfe": "3", "src/\xfd": "4", "src/-a b": "5", `src/"\`: "6",
			"src/" + long: "7", "src/l": "->\xff\n", "dst/l": "->\xfe\n", "dst/\xfc\r": "8",
		}},
		"modes": {
			files: tree{"src/d/f": "x", "dst/d/f": "x", "src/s": "y"},
			perms: modes{"src": 0o750, "src/d": 0o777 | fs.ModeSticky, "src/d/f": 0o400, "src/s": 0o755 | fs.ModeSetuid},
		},
		"read-only folders": {
			files: tree{"src/new/sub/f": "x", "src/both/f": "new", "dst/both/f": "old", "dst/both/extra": "", "dst/old/sub/f": ""},
			perms: modes{
				"src": 0o555, "src/new": 0o555, "src/new/sub": 0o500, "src/both": 0o555,
				"dst": 0o555, "dst/both": 0o555, "dst/both/f": 0o444, "dst/old": 0o555, "dst/old/sub": 0o500,
			},
		},
		"hard links in DST": {
			files:     tree{"src/text": "new", "src/mode": "outside", "src/a": "a", "src/b": "b", "dst": "/"},
			perms:     modes{"src/mode": 0o600},
			hardLinks: map[string]string{"dst/text": "out/f", "dst/mode": "out/f", "dst/a": "src/b", "dst/b": "src/b"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			tc.files["out/f"] = "outside"
			enter(t, tc.files, tc.perms)
			for name, target := range tc.hardLinks {
				require.NoError(t, os.Link(target, name))
			}
			allFiles, allPerms := read(t, ".")
			srcFiles, srcPerms := read(t, "src")
			outFiles, outPerms := read(t, "out")

			status, preview, stderr := command("src", "dst")
			require.Zero(t, status, stderr)
			assertHolds(t, ".", allFiles, allPerms)
			assert.NotRegexp(t, "[\x1b\r]|new\nline", preview)
			assert.True(t, utf8.ValidString(preview), preview)

			status, stdout, stderr := command("-apply", "src", "dst")
			require.Zero(t, status, stderr)
			assert.Equal(t, preview, stdout)
			assertHolds(t, "dst", srcFiles, srcPerms)
			assertHolds(t, "src", srcFiles, srcPerms)
			assertHolds(t, "out", outFiles, outPerms)
			_, p := planned(t)
			assert.Equal(t, plan.Converged, p.Status(), p)
		})
	}
}

func TestRepairsOnlyWhatDiffers(t *testing.T) {
	enter(t, tree{
		"src/same": "", "src/edited": "a", "src/removed": "", "src/swapped": "",
		"dst/same": "", "dst/edited": "b", "dst/added": "", "dst/swapped/f": "",
	}, nil)
	_, p := planned(t)
	outcomes := map[string]plan.Outcome{}
	for _, e := range p.Outcomes() {
		outcomes[e.Key.Name] = e.Outcome
	}
	assert.Equal(t, map[string]plan.Outcome{
		"edited": plan.OutcomeUpdate, "removed": plan.OutcomeCreate, "added": plan.OutcomeDelete, "swapped": plan.OutcomeReplace, "swapped/f": plan.OutcomeDelete,
	}, outcomes)
}

func TestHoldsWhatItCannotRead(t *testing.T) {
	for name, tc := range map[string]struct {
		files tree
		perms modes
		want  tree
	}{
		"file in SRC":        {tree{"src/a": "new", "dst/a": "old"}, modes{"src/a": 0}, tree{"a": "old"}},
		"folder in SRC":      {tree{"src/a/f": "new", "dst/a/f": "old"}, modes{"src/a": 0}, tree{"a": "/", "a/f": "old"}},
		"unsearchable":       {tree{"src/a/f": "new", "dst/a/f": "old"}, modes{"src/a": 0o444}, tree{"a": "/", "a/f": "old"}},
		"pipe in SRC":        {tree{"src/a\x1b": "|", "src/b": "|", "dst/b/f": "old"}, nil, tree{"b": "/", "b/f": "old"}},
		"file in DST":        {tree{"src/a": "new", "dst/a": "old"}, modes{"dst/a": 0}, tree{"a": "old"}},
		"folder in DST":      {tree{"src/a/f": "new", "dst/a/f": "old"}, modes{"dst/a": 0o300}, tree{"a": "/", "a/f": "old"}},
		"beneath an orphan":  {tree{"dst/a/b/f": "old"}, modes{"dst/a/b": 0}, tree{"a": "/", "a/b": "/", "a/b/f": "old"}},
		"beneath a replaced": {tree{"src/a": "new", "dst/a/b": "/"}, modes{"dst/a/b": 0}, tree{"a": "/", "a/b": "/"}},
	} {
		t.Run(name, func(t *testing.T) {
			tc.files["src/rest"], tc.want["rest"] = "done", "done"
			enter(t, tc.files, tc.perms)
			status, stdout, stderr := command("-apply", "src", "dst")
			assert.Equal(t, 1, status)
			assert.Regexp(t, `^(mirror: (SRC|DST): [^\x1b\n]+ is held: .*\n)+$`, stderr)
			unlock(t, ".")
			assertHolds(t, "dst", tc.want, nil)
			assert.NotRegexp(t, `\d +delete`, stdout)
		})
	}
}

func TestRoots(t *testing.T) {
	for _, tc := range []struct{ src, dst, copy, refusal string }{
		{src: "to-src", dst: "to-other", copy: "other"},
		{src: "src/", dst: "to-other/new/er/", copy: "other/new/er"},
		{src: "to-sub/..", dst: "src2", copy: "src2"},
		{src: "src", dst: "src", refusal: errOverlap.Error()},
		{src: "src", dst: "to-src", refusal: errOverlap.Error()},
		{src: "src", dst: ".", refusal: errOverlap.Error()},
		{src: "to-sub", dst: "src", refusal: errOverlap.Error()},
		{src: "src", dst: "to-sub/new/er", refusal: errOverlap.Error()},
		{src: "src", dst: "to-sub/../new", refusal: errOverlap.Error()},
		{src: "src", dst: "missing/../to-sub", refusal: errOverlap.Error()},
		{src: "missing", dst: "other", refusal: "no such file"},
		{src: "src", dst: "", refusal: "empty"},
		{src: "src", dst: "pipe", refusal: "not a folder"},
		{src: "src/sub/f", dst: "other", refusal: "not a folder"},
		{src: "src", dst: "dangling", refusal: "broken link"},
		{src: "src", dst: "loop", refusal: "loop: EvalSymlinks: too many links"},
		{src: "src", dst: "other/g/new", refusal: "other/g/new: not a directory"},
	} {
		t.Run(tc.src+" to "+tc.dst, func(t *testing.T) {
			enter(t, tree{
				"src/sub/f": "x", "other/g": "y", "pipe": "|", "to-src": "->src", "to-sub": "->src/sub",
				"to-other": "->other", "dangling": "->src/new", "loop": "->loop",
			}, nil)
			files, perms := read(t, ".")
			status, _, stderr := command("-apply", tc.src, tc.dst)
			if tc.refusal == "" {
				require.Zero(t, status, stderr)
				assertHolds(t, tc.copy, tree{"sub": "/", "sub/f": "x"}, nil)
				return
			}
			assert.Equal(t, 1, status)
			assert.Contains(t, stderr, tc.refusal)
			assertHolds(t, ".", files, perms)
		})
	}
}

func TestTreesThatChangeAfterPlanning(t *testing.T) {
	enter(t, tree{"src/a/f": "new", "src/b": "new", "dst/a": "/", "dst/b": "old", "out": "/"}, nil)
	both, p := planned(t)
	require.NoError(t, os.Remove("dst/a"))
	require.NoError(t, os.Symlink("../out", "dst/a"))
	require.NoError(t, os.Remove("src/b"))
	require.NoError(t, syscall.Mkfifo("src/b", 0o644))

	assert.Len(t, p.Run(t.Context(), plan.Typed(both.carryOut)).Failed, 2)
	assertHolds(t, "out", tree{}, nil)
	assertHolds(t, "dst", tree{"a": "->../out", "b": "old"}, nil)
}

func TestStreamsLargeFiles(t *testing.T) {
	const size = 32 << 20
	enter(t, tree{"src/big": ""}, nil)
	require.NoError(t, os.Truncate("src/big", size))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	status, _, stderr := command("-apply", "src", "dst")
	runtime.ReadMemStats(&after)

	require.Zero(t, status, stderr)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(size/8))
	info, err := os.Stat("dst/big")
	require.NoError(t, err)
	assert.EqualValues(t, size, info.Size())
}

func TestUsage(t *testing.T) {
	for _, args := range [][]string{{}, {"a"}, {"a", "b", "-apply"}, {"-force", "a", "b"}, {"-watch", "a", "b"}} {
		status, _, stderr := command(args...)
		assert.Equal(t, 2, status, args)
		assert.Contains(t, stderr, "usage:")
	}
}
