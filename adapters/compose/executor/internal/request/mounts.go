package request

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
)

// mounts returns what a container mounts, in the engine's two forms. The older,
// a string, goes wherever it can say enough: only that form makes a missing host path on every engine.
func (d *draft) mounts(s *types.ServiceConfig, inherited []container.MountPoint) (binds []string, mounts []mount.Mount) {
	byTarget := map[string]mount.Mount{}
	for _, f := range d.files(s) {
		if f.source.File != "" && !f.isCopied() {
			byTarget[f.Target] = mount.Mount{Type: mount.TypeBind, Source: f.source.File, Target: f.Target, ReadOnly: true, BindOptions: f.bindOptions}
		}
	}
	for _, v := range s.Volumes {
		if m := d.mount(v); fitsString(v) {
			binds = append(binds, bindString(m.Source, v))
			delete(byTarget, v.Target)
		} else {
			byTarget[v.Target] = m
		}
	}
	for _, old := range inherited {
		m := byTarget[old.Destination]
		m.Type, m.Source, m.Target = mount.TypeVolume, old.Name, old.Destination
		byTarget[m.Target] = m
	}
	return binds, each(slices.Sorted(maps.Keys(byTarget)), func(target string) mount.Mount { return byTarget[target] })
}

func fitsString(v types.ServiceVolumeConfig) bool {
	switch v.Type {
	case types.VolumeTypeBind:
		return v.Bind == nil || bool(v.Bind.CreateHostPath) && v.Bind.Propagation == "" && v.Bind.Recursive == ""
	case types.VolumeTypeVolume:
		options := orZero(v.Volume)
		return v.Source != "" && len(options.Labels) == 0 && options.Subpath == "" && !options.NoCopy
	}
	return false
}

func bindString(source string, v types.ServiceVolumeConfig) string {
	access, bind := "rw", orZero(v.Bind)
	if v.ReadOnly {
		access = "ro"
	}
	options := slices.DeleteFunc([]string{access, bind.SELinux, bind.Propagation}, func(option string) bool { return option == "" })
	return source + ":" + v.Target + ":" + strings.Join(options, ",")
}

func (d *draft) mount(v types.ServiceVolumeConfig) mount.Mount {
	m := mount.Mount{Type: mount.Type(v.Type), Source: v.Source, Target: v.Target, ReadOnly: v.ReadOnly, Consistency: mount.Consistency(v.Consistency)}
	switch v.Type {
	case types.VolumeTypeBind:
		if bind := v.Bind; bind != nil {
			m.BindOptions = &mount.BindOptions{
				Propagation: mount.Propagation(bind.Propagation), CreateMountpoint: bool(bind.CreateHostPath), NonRecursive: bind.Recursive == "disabled",
				ReadOnlyNonRecursive: bind.Recursive == "writable", ReadOnlyForceRecursive: bind.Recursive == "readonly",
			}
			d.require("1.44", "volumes.bind.recursive", m.BindOptions.ReadOnlyNonRecursive || m.BindOptions.ReadOnlyForceRecursive)
		}
	case types.VolumeTypeVolume:
		m.Source = cmp.Or(d.Project.Volumes[v.Source].Name, v.Source)
		if volume := v.Volume; volume != nil {
			m.VolumeOptions = &mount.VolumeOptions{NoCopy: volume.NoCopy, Subpath: volume.Subpath, Labels: volume.Labels}
			d.require("1.45", "volumes.volume.subpath", volume.Subpath != "")
		}
	case types.VolumeTypeTmpfs:
		if v.Tmpfs != nil {
			m.TmpfsOptions = &mount.TmpfsOptions{SizeBytes: int64(v.Tmpfs.Size), Mode: os.FileMode(v.Tmpfs.Mode)}
		}
	case types.VolumeTypeImage:
		if d.require("1.48", "volumes.image", true); v.Image != nil {
			m.ImageOptions = &mount.ImageOptions{Subpath: v.Image.SubPath}
		}
	}
	return m
}
